# Fits the mixed model of benchmarks/speed.py, and writes the seconds it took and then its fitted values.
suppressMessages(library(lme4))
arguments <- commandArgs(trailingOnly = TRUE)
rows <- read.csv(arguments[1])
terms <- paste(setdiff(names(rows), c("pm25", "date")), collapse = " + ")
formula <- as.formula(sprintf("pm25 ~ %s + (1 + %s || date)", terms, terms))
seconds <- system.time(fit <- lmer(formula, rows, control = lmerControl(calc.derivs = FALSE)))[["elapsed"]]
peak_kb <- as.numeric(gsub("\\D", "", grep("VmHWM", readLines("/proc/self/status"), value = TRUE)))
writeLines(format(c(seconds, peak_kb, fitted(fit)), digits = 12), arguments[2])
