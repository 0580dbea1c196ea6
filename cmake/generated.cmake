# Headers made from the tree. file(CONFIGURE) leaves one alone when its content is unchanged.

# Sets `variable` to a file's bytes, escaped for a C string.
function(read_as_literal file variable)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
    file(READ "${file}" bytes HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" text "${bytes}")
    set(${variable} "${text}" PARENT_SCOPE)
endfunction()

# command_list.h: COMMAND(name) for each file in src/cli/commands.
file(GLOB command_files CONFIGURE_DEPENDS src/cli/commands/*.c)
set(command_list "")
foreach(file IN LISTS command_files)
    get_filename_component(name "${file}" NAME_WE)
    string(APPEND command_list "COMMAND(${name})\n")
endforeach()
file(CONFIGURE OUTPUT generated/command_list.h CONTENT "@command_list@" @ONLY)

# preset_list.h: PRESET("name", "text") for each file in presets, so the program needs no data files.
file(GLOB preset_files CONFIGURE_DEPENDS presets/*.yaml)
set(preset_list "")
foreach(file IN LISTS preset_files)
    get_filename_component(name "${file}" NAME_WE)
    read_as_literal("${file}" text)
    string(APPEND preset_list "PRESET(\"${name}\", \"${text}\")\n")
endforeach()
file(CONFIGURE OUTPUT generated/preset_list.h CONTENT "@preset_list@" @ONLY)

# gate_script.h: the Lua script that `mete slurm-setup` writes.
read_as_literal("${CMAKE_SOURCE_DIR}/src/daemon/drivers/slurm/client/gate.lua" text)
file(CONFIGURE OUTPUT generated/gate_script.h CONTENT "#define GATE_SCRIPT_TEXT \"@text@\"\n" @ONLY)

# page_parts.h: the style and the script of every page. The scripts share one scope, in this order.
read_as_literal("${CMAKE_SOURCE_DIR}/src/report/assets/page.css" style)
set(script "")
foreach(name figures tables charts explorer)
    read_as_literal("${CMAKE_SOURCE_DIR}/src/report/assets/${name}.js" text)
    string(APPEND script "${text}")
endforeach()
set(live_script "")
foreach(name figures live portal_parts portal_jobs portal_site portal)
    read_as_literal("${CMAKE_SOURCE_DIR}/src/report/assets/${name}.js" text)
    string(APPEND live_script "${text}")
endforeach()
read_as_literal("${CMAKE_SOURCE_DIR}/src/report/assets/live.css" live_style)
file(CONFIGURE OUTPUT generated/page_parts.h @ONLY CONTENT [[
#define PAGE_STYLE_TEXT "@style@"
#define PAGE_SCRIPT_TEXT "@script@"
#define LIVE_STYLE_TEXT "@live_style@"
#define LIVE_SCRIPT_TEXT "@live_script@"
]])
