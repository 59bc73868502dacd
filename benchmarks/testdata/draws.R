# Fits each draw of a CSV with the columns draw, x and y, and prints its two
# estimates, or NaN if the fit fails.
suppressMessages(library(robustbase))
args <- commandArgs(TRUE)
fit <- switch(args[2],
  poisson = function(d) glmrob(y ~ x, poisson, d),
  binomial = function(d) glmrob(cbind(y, 20 - y) ~ x, binomial, d),
  binary = function(d) glmrob(y ~ x, binomial, d),
  curve = function(d) nlrob(y ~ top * exp(-rate * x), d, list(top = 5, rate = 0.5), maxit = 100))
all <- read.csv(args[1])
for (d in split(all, all$draw)) {
  cat(tryCatch(suppressWarnings(coef(fit(d))), error = function(e) c(NaN, NaN)), "\n")
}
