from pm25core.cli import main

main()
