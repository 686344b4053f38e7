#pragma once

#include "rules/reporter.h"

// Each is defined in the file of its name and listed in catalogue.cpp.
namespace trainlint::rules {

void sync_in_step(Reporter& reporter);
void unsynced_timer(Reporter& reporter);
void missing_autocast(Reporter& reporter);
void fp32_cast_in_autocast(Reporter& reporter);
void conv_not_channels_last(Reporter& reporter);

}  // namespace trainlint::rules
