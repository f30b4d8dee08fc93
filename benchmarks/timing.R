# Times call.R on the arrays in the working folder, by the rule of timing.py.
# Writes nothing when the package is not installed.
arguments <- commandArgs(trailingOnly = TRUE)
package <- arguments[1]
budget <- as.numeric(arguments[2])
if (!requireNamespace(package, quietly = TRUE)) quit()
suppressPackageStartupMessages(library(package, character.only = TRUE))

data <- new.env()
for (file in list.files(pattern = "[.]in$")) {
  flat <- readBin(file, "double", file.size(file) / 8)
  shape <- flat[seq_len(flat[1]) + 1]
  values <- flat[-seq_len(flat[1] + 1)]
  data[[sub("[.]in$", "", file)]] <- if (length(shape) > 1) array(values, shape) else values
}

code <- parse("call.R")
answer <- NULL
timed <- function(calls) {
  used <- system.time(for (i in seq_len(calls)) answer <<- eval(code, new.env(parent = data)))
  (used[["user.self"]] + used[["sys.self"]]) / calls
}

first <- timed(1)
# R's clock ticks in milliseconds, so short calls are timed in batches.
calls <- ceiling(0.1 / max(first, 0.001))
times <- c()
while (first < 5 * budget && sum(times) * calls < budget) times <- c(times, timed(calls))
seconds <- if (calls > 1) min(times) else min(first, times)

writeBin(as.double(unlist(answer)), "answer.out")
cat(sprintf('{"seconds": %g, "version": "%s"}', seconds, packageVersion(package)), file = "run.json")
