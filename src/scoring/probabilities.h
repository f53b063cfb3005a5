#pragma once

#include "evact/scoring/score.h"

namespace evact {

// In double precision: sure videos differ only in the last digits of their probabilities.
using Vector = std::vector<double>;

inline Vector widen(std::span<const float> values) { return {values.begin(), values.end()}; }
/// The mean of the rows.
Vector view_mean(const Tensor& rows);

double log_sum_exp(const Vector& values);
Vector softmax(Vector logits);
/// The mean of each row's softmax.
Vector mean_softmax(const Tensor& logits);
/// 1 less the largest probability, as the sum of the others.
double shortfall(Vector probabilities);

/// Without an uncertainty.
Opinion opinion_of(Vector probabilities);
/// Makes one part of the opinion's decomposition its uncertainty.
void choose_measure(Opinion& opinion, Measure measure);
/// The mean of several draws of probabilities, whose disagreement is the epistemic uncertainty (BALD).
Opinion opinion_of_draws(const std::vector<Vector>& draws, Measure measure);
/// Each row of `logits` holds those of one draw after another. A draw's views are averaged as probabilities.
std::vector<Vector> draws_of(const Tensor& logits, int classes);

}  // namespace evact
