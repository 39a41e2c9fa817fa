# Writes the .rds files in this folder: small made-up fits, laid out as each tool lays out its own.
# Run it from this folder: Rscript make.R
library(Matrix)

genes <- c("RB10", "8q+", "RB2")
data <- matrix(c(0, 1, 1, 1, 0, 0, 1, 1, 0, 0, 0, 1), 4, dimnames = list(NULL, genes))

# evam(). RB2 comes after the other two, in each family's own way.
from <- c("RB10", "Root", "8q+", "Root")
to <- c("RB2", "8q+", "RB2", "RB10")
edge <- paste(from, "->", to)
relation <- function(word) c(word, "Single", word, "Single")
sorted <- c("8q+", "RB2", "RB10")
theta <- matrix(c(-1, 0.5, 0, 2, -2, 0.25, -0.75, 0, 0.1), 3, byrow = TRUE,
                dimnames = list(sorted, sorted))
labels <- c("WT", "8q+", "RB10", "8q+, RB10", "RB2, RB10", "8q+, RB2, RB10")
walk <- function(first) {
  sparseMatrix(i = c(1, 1, 2, 3, 3, 4, 5), j = c(2, 3, 4, 4, 5, 6, 6),
               x = c(first, 1 - first, 1, 0.4, 0.6, 1, 1),
               dims = c(6, 6), dimnames = list(labels, labels))
}
fit <- list(
  OT_model = data.frame(
    From = c("Root", "Root", "RB10"), To = c("8q+", "RB10", "RB2"),
    edge = c("Root -> 8q+", "Root -> RB10", "RB10 -> RB2"), OT_edgeBootFreq = NA,
    OT_edgeWeight = c(0.3, 0.6, 0.5), OT_obsMarginal = c(0.5, 0.75, 0.25),
    OT_predMarginal = c(0.3, 0.6, 0.3), stringsAsFactors = TRUE),
  OT_eps = c(epos = 0.1, eneg = 0.05),
  OncoBN_model = data.frame(From = from, To = to, edge = edge, theta = c(0.5, 0.3, 0.5, 0.6),
                            Relation = relation("OR")),
  OncoBN_fitted_model = "DBN",
  CBN_model = data.frame(From = from, To = to, edge = edge, init_lambda = 1, final_lambda = 9,
                         rerun_lambda = c(0.5, 2, 0.5, 3), CBN_edgeBootFreq = NA),
  MCCBN_model = NA,
  HESBCN_model = data.frame(From = from, To = to, Edge = edge, Lambdas = c(0.5, 2, 0.5, 3),
                            Relation = relation("XOR")),
  MHN_theta = theta,
  MHN_exp_theta = exp(theta),
  HyperTraPS_trans_mat = walk(0.25),
  HyperTraPS_used_prob.set = c(0.1, 0.2, 0.3, 0.4),
  original_data = data,
  analyzed_data = data,
  methods = c("OT", "OncoBN", "CBN", "HESBCN", "MHN", "HyperTraPS"),
  all_options = list(cores = 1L, seed = NULL)
)
saveRDS(fit, "evam.rds")
saveRDS(list(MCCBN_model = data.frame(From = from, To = to, edge = edge, lambda = c(0.5, 2, 0.5, 3)),
             analyzed_data = as.data.frame(data)), "evam_mccbn.rds", compress = "xz")

transitions <- walk(1e-30)
attr(transitions, "num_prob.set") <- c(`1` = 0.5, `3` = 0.5)
attr(transitions, "num_features") <- 3L
saveRDS(list(HyperHMM_trans_mat = transitions, HyperHMM_gene_names = genes), "evam_hyperhmm.rds")

saveRDS(structure(class = "oncotree", list(
  data = cbind(Root = 1, data), nmut = 4L,
  parent = list(child = c("Root", genes), parent = c("", "Root", "Root", "RB10"),
                parent.num = c(0, 1, 1, 2), obs.weight = c(1, 0.75, 0.5, 0.33),
                est.weight = c(1, 0.6, 0.3, 0.5)),
  eps = c(epos = 0.1, eneg = 0.05))), "oncotree.rds")

saveRDS(list(
  edgelist = c("RB10", "RB2", "WT", "8q+", "8q+", "RB2", "WT", "RB10"), score = -1,
  graph = structure(list(4, new.env(parent = emptyenv())), class = "igraph"),
  theta = setNames(c(0.6, 0.3, 0.5), genes), model = "DBN", epsilon = 0.125), "oncobn.rds")

best <- c(0, 1, 0, 0, log(2), 0, 0, 0, log(5))
saveRDS(list(L = 3L, model = 2L, best = best, posterior.samples = rbind(best, rev(best)),
             featurenames = genes), "hypertraps.rds")

steps <- data.frame(Bootstrap = rep(0:1, each = 4), From = c(0, 0, 1, 2), To = c(2, 1, 3, 3),
                    Probability = c(0.75, 0.25, 1, 1, 0.5, 0.5, 1, 1), Flux = 0.5)
saveRDS(list(stats = data.frame(), transitions = steps, features = 0, L = 2L), "hyperhmm.rds")
saveRDS(list(L = 2L, model = 3L, best = rep(0, 8), featurenames = c("f0", "f1"),
             dynamics = list(trans = steps[1:4, -1])), "hypertraps_cubic.rds")
