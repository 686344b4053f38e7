add_executable(trainlint
  doctor_command.cpp fix_notices.cpp idle_options.cpp lint_command.cpp main.cpp manual.cpp
  optimize_command.cpp options.cpp probe_verdicts.cpp rule_commands.cpp terminal.cpp)
target_link_libraries(trainlint PRIVATE trainlint_lsp trainlint_optimize)
add_dependencies(trainlint trainlint-worker)

# The man page and the completion scripts come from the program's own table of options.
function(generate kind file)
  set(path ${PROJECT_BINARY_DIR}/share/${file})
  get_filename_component(folder ${path} DIRECTORY)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(TARGET trainlint POST_BUILD COMMAND trainlint --generate=${kind} > ${path}
    BYPRODUCTS ${path})
endfunction()
generate(man man/man1/trainlint.1)
generate(bash bash-completion/completions/trainlint)
generate(zsh zsh/site-functions/_trainlint)
generate(fish fish/vendor_completions.d/trainlint.fish)
