trainlint_unit_tests(lsp_tests SOURCES lsp_test.cpp LIBRARIES trainlint_lsp)
