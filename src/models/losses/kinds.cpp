// What each loss asks of a model and its data. Their arithmetic is in src/autograd/losses.

#include "evact/models/recipe.h"

namespace evact {
namespace {

const Loss::Registration kinds[] = {
    {"attenuation", {.head = Head("variance")}},
    {"bayes", {.head = Head("bayesian")}},
    {"cross_entropy", {.is_evidential = true}},
    {"digamma", {.is_evidential = true}},
    {"fisher", {.is_evidential = true}},
    {"log", {.is_evidential = true}},
    {"mse", {.is_evidential = true}},
    {"prior_network", {.is_evidential = true, .needs_negatives = true}},
    {"prototype", {.head = Head("prototype"), .needs_twins = true}},
    {"reciprocal", {.head = Head("reciprocal")}},
    {"reciprocal_reference", {.head = Head("reciprocal_reference")}},
    {"regression", {.head = heads::regression}},
    {"relaxed", {.is_evidential = true}},
    {"softmax", {}},
};

}  // namespace
}  // namespace evact
