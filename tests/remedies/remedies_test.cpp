// Compares the remedies with LibTorch's own results. The cases are in headers so that LibTorch is
// parsed once.

#include "basic_cases.h"
#include "cases.h"
#include "graph_cases.h"
#include "graph_fallback_cases.h"
#include "graph_gpu_cases.h"
#include "optimizer_cases.h"
#include "prefetch_cases.h"

int main(int argc, char** argv) { return remedies::run_cases(argc, argv); }
