# Writes real tables into a folder, and prints robustbase's fits of them as lines
# of the table's name, a coefficient's name, its estimate and its standard error.
suppressMessages({ library(robustbase); library(MASS) })
folder <- commandArgs(TRUE)[1]
set.seed(1)
report <- function(name, table, fit) {
  write.csv(table, file.path(folder, paste0(name, ".csv")), row.names = FALSE)
  cat(sprintf("%s\t%s\t%.10g\t%.10g\n", name, names(coef(fit)), coef(fit), sqrt(diag(vcov(fit)))), sep = "")
}
report("coleman", coleman, lmrob(Y ~ ., coleman))
report("salinity", salinity, lmrob(Y ~ ., salinity))
report("education", education, lmrob(Y ~ X1 + X2 + X3, education))
report("Animals2", Animals2, lmrob(log(brain) ~ log(body), Animals2))
report("whiteside", whiteside, lmrob(Gas ~ Insul * Temp, whiteside))
report("hills", hills, lmrob(time ~ dist + climb, hills))
report("airquality", airquality, lmrob(Ozone ~ Solar.R + Wind + Temp, airquality))
report("wood", wood, lmrob(y ~ ., wood))
# glmrob's default drops vaso's overlap, and all but diverges.
report("vaso", vaso, suppressMessages(glmrob(Y ~ log(Volume) + log(Rate), binomial, vaso, method = "BY", trace.lev = 0)))
report("foodstamp", foodstamp, glmrob(participation ~ tenancy + suppl.income + log(1 + income), binomial, foodstamp))
report("birthwt", birthwt, glmrob(low ~ age + lwt + smoke + ht + ui, binomial, birthwt))
report("carrots", carrots, glmrob(cbind(success, total - success) ~ logdose + block, binomial, carrots))
report("epilepsy", epilepsy, glmrob(Ysum ~ Age10 + Base4 * Trt, poisson, epilepsy))
# glmrob does not converge with this offset, so the clean table is held against glm.
claims <- transform(Insurance, Group = as.integer(Group), Age = as.integer(Age))
report("Insurance", claims, glm(Claims ~ factor(District) + factor(Group) + factor(Age) + offset(log(Holders)), poisson, claims))
treated <- subset(Puromycin, state == "treated")
report("Puromycin", treated, nlrob(rate ~ Vm * conc / (K + conc), treated, list(Vm = 200, K = 0.1)))
report("DNase", DNase, nlrob(density ~ Asym / (1 + exp((xmid - log(conc)) / scal)), DNase, list(Asym = 3, xmid = 0, scal = 1)))
