// Sites from the reports of sanitizers, for code that was built with line information.
#pragma once

#include "reports/formats/reproducer.h"

namespace layoutfuzz {

// From the log of a crash under AddressSanitizer.
std::optional<Site> site_in_crash_log(const std::string& log);

// Of the first invalid access in a report of compute-sanitizer's memcheck.
std::optional<Site> site_in_memcheck_report(const std::string& report);

// Runs a finding on CUDA under memcheck. Nothing where it is not installed. Throws CannotTest.
std::optional<Site> site_by_memcheck(const Reproducer& finding);

}  // namespace layoutfuzz
