// The simplest failing tensor case so far, and the ways in which a pass may propose another.
#pragma once

#include <algorithm>

#include "generators/shrink/complexity.h"
#include "generators/shrink/editor.h"

namespace layoutfuzz {

struct ShrinkRun {
  ShrinkRun(const Editor& of, Case failing)
      : editor(of),
        shrinker(
            std::move(failing), [&of](const Case& each) { return complexity_of(of.op(), each); },
            [&of](const Case& each) { return of.fails(each); }) {}

  const Case& best() const { return shrinker.best(); }
  const Call& call() const { return best().call; }
  const Call& call_at(std::size_t which) const {
    return which < best().before.size() ? best().before[which] : call();
  }
  const Layout& layout(std::size_t tensor) const { return call().tensors[tensor].layout; }
  // Each acceptance replaces the case, so loops ask again at every turn.
  bool has_dim(std::size_t tensor, int dim) const {
    return tensor < call().tensors.size() && dim < layout(tensor).rank();
  }

  bool consider_once(std::optional<Case> candidate) {
    return shrinker.consider(std::move(candidate));
  }
  bool consider(const std::optional<Case>& candidate) {
    if (!candidate || !shrinker.is_simpler(*candidate)) return false;
    if (consider_once(candidate)) return true;
    return tries_refillings &&
           std::ranges::any_of(editor.refillings(*candidate, false),
                               [&](const Case& form) { return consider_once(form); });
  }
  bool attempt(const Edit& edit) { return consider(editor.apply(best(), edit)); }
  bool attempt_once(const Edit& edit) { return consider_once(editor.apply(best(), edit)); }

  const Editor& editor;
  Shrinker<Case> shrinker;
  bool tries_refillings = false;  // A candidate that passes is tried with other values too.
};

}  // namespace layoutfuzz
