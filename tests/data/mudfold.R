# Writes mudfold.json. Run from the repository's root: Rscript tests/data/mudfold.R
#
# This is MUDFOLD worked in base R from its definitions, and not the mudfold package. It writes
# nothing unless it first gives the package's stored results on the four tables in ../shared.

scaling <- function(x, lambda1 = NULL, given = NULL) {
  p <- colMeans(x)
  errors <- function(t) c(sum(x[, t[1]] * (1 - x[, t[2]]) * x[, t[3]]),
                          nrow(x) * p[[t[1]]] * (1 - p[[t[2]]]) * p[[t[3]]])
  triples <- function(scale, item = scale)
    Filter(function(t) any(item %in% t), combn(scale, 3, simplify = FALSE))
  summed <- function(ts) rowSums(sapply(ts, errors))
  h <- function(ts) { e <- summed(ts); 1 - e[1] / e[2] }
  h_of <- function(t) h(list(t))

  best <- NULL
  scale <- given
  if (is.null(given)) {
    unique <- list()
    for (t in combn(colnames(x), 3, simplify = FALSE)) {
      orders <- list(t, t[c(2, 1, 3)], t[c(1, 3, 2)])
      hs <- sapply(orders, h_of)
      if (sum(hs < 0) == 2 && max(hs) > lambda1) unique <- c(unique, orders[which.max(hs)])
    }
    scale <- best <- unique[[order(-sapply(unique, h_of), -sapply(unique, errors)[2, ])[1]]]
    repeat {
      steps <- NULL
      for (item in setdiff(colnames(x), scale)) for (after in 0:length(scale)) {
        new <- triples(append(scale, item, after), item)
        if (all(sapply(new, h_of) > 0)) steps <- rbind(steps, data.frame(item, after, h = h(new)))
      }
      if (is.null(steps)) break
      step <- steps[order(table(steps$item)[steps$item], -steps$h)[1], ]
      if (step$h <= lambda1) break
      scale <- append(scale, step$item, step$after)
    }
  }

  y <- x[, scale]
  cam <- sweep(crossprod(y), 2, colSums(y), "/")
  diag(cam) <- NA
  falls <- function(v) sum(pmax(outer(v, v, "-"), 0)[upper.tri(diag(length(v)))])
  iso <- apply(cam, 1, function(row) {
    row <- row[!is.na(row)]
    falls(row[1:which.max(row)]) + falls(rev(row[which.max(row):length(row)]))
  })
  by_item <- sapply(scale, function(item) summed(triples(scale, item)))
  ranks <- drop(y %*% seq_along(scale)) / rowSums(y)
  list(order = scale, best_triple = best, excluded = I(setdiff(colnames(x), scale)),
       H_scale = h(triples(scale)), H_items = 1 - by_item[1, ] / by_item[2, ],
       ISO_scale = sum(iso), ISO_items = iso, CAM = cam,
       observed_errors_items = by_item[1, ], expected_errors_items = by_item[2, ],
       person_ids = rownames(x)[1:20], person_ranks = ranks[1:20],
       mean_person_rank = mean(ranks, na.rm = TRUE), n_persons_unranked = sum(is.na(ranks)))
}

runs <- function(x) list(search = scaling(x, 0.3), search_lambda1_0.1 = scaling(x, 0.1),
                         given_order = scaling(x, given = colnames(x)))

for (name in paste0(c("andrich", "eurpar2", "loneliness", "plato7"), "_mudfold")) {
  views <- jsonlite::fromJSON(sprintf("../shared/reference/%s.json", name))$views
  view <- Find(function(v) !is.null(v$mudfold), views)
  long <- read.csv(sprintf("../shared/tables/%s.csv.gz", name))
  x <- tapply(long$resp == max(long$resp), long[c("id", "item")], sum)[, view$items]
  found <- runs(x)
  for (run in names(found)) {
    package <- view$mudfold[[run]]
    own <- found[[run]]
    stopifnot(setequal(own$best_triple, package$best_triple),
              identical(own$order, package$order) || identical(rev(own$order), package$order))
    own <- scaling(x, given = package$order)
    fields <- c("H_scale", "ISO_scale", "ISO_items", "CAM", "mean_person_rank", "n_persons_unranked")
    # The package gives no item's errors in a scale of three.
    if (length(own$order) > 3) fields <- c(fields, "H_items", "observed_errors_items", "expected_errors_items")
    for (field in fields)
      stopifnot(all.equal(as.vector(own[[field]]), as.vector(package[[field]]), tolerance = 1e-8))
  }
}

set.seed(1)
peaked <- function(people, items, sharpness) {
  distance <- outer(rnorm(people), seq(-1.7, 1.7, length.out = items), "-")
  1 * (runif(people * items) < 0.9 * exp(-sharpness * distance^2))
}
tables <- list(
  sharp = peaked(400, 9, 1.2),
  flat = peaked(500, 10, 0.35),
  small = peaked(40, 7, 1),
  with_noise = cbind(peaked(300, 6, 1), matrix(rbinom(600, 1, 0.5), 300)),
  pick_two = t(apply(abs(outer(rnorm(300), -3:3 / 2, "-") + rnorm(2100, 0, 0.35)), 1, rank) <= 2) * 1,
  rising = 1 * (outer(rnorm(300, 0, 1.5), -3:3 / 2, "-") > rlogis(2100))
)
jsonlite::write_json(lapply(tables, function(x) {
  dimnames(x) <- list(seq_len(nrow(x)), letters[seq_len(ncol(x))])
  c(list(responses = as.list(apply(x, 2, paste, collapse = ""))), runs(x))
}), "tests/data/mudfold.json", digits = 9, auto_unbox = TRUE, na = "null", null = "null")
