# Assembles page/ into one file and compiles it in. The scripts share one scope, in this order.
set(styles theme layout charts)
set(scripts format dom report header breakdown findings timeline_chart timeline flame_tree flame
            site_rows sites blocks main)

function(read_sources variable extension)
  foreach(name IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${name}.${extension})
    file(READ page/${name}.${extension} text)
    string(APPEND all "${text}\n")
  endforeach()
  set(${variable} "${all}" PARENT_SCOPE)
endfunction()

read_sources(page_styles css ${styles})
read_sources(page_scripts js ${scripts})
configure_file(page/index.html page.html @ONLY)

file(READ ${CMAKE_CURRENT_BINARY_DIR}/page.html hex HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" escaped_page ${hex})
configure_file(html_page.c.in html_page.c @ONLY)
target_sources(cmt_core PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/html_page.c)
