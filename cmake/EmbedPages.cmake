# Run as a script: writes each Markdown page in FOLDER to OUTPUT as {"name", "text"}, in C++.

file(GLOB pages ${FOLDER}/*.md)
set(entries "")
foreach(page IN LISTS pages)
  get_filename_component(name ${page} NAME_WLE)
  file(READ ${page} text)
  string(APPEND entries "{\"${name}\", R\"trainlint_page(${text})trainlint_page\"},\n")
endforeach()
file(WRITE ${OUTPUT} "${entries}")
