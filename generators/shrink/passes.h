// The shrink passes for tensor cases.
#pragma once

#include "generators/shrink/editor.h"

namespace layoutfuzz {

Case shrink_case(const Editor& editor, Case failing);

}  // namespace layoutfuzz
