"""Speed, memory and accuracy, measured beside peers. Each script rewrites its own table in docs/."""
