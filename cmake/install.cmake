# The layout under the prefix is fixed, as the program finds libexec relative to itself.
install(TARGETS mete DESTINATION bin)
install(DIRECTORY "${slurm_folder}" "${pbs_folder}" DESTINATION libexec/mete)
install(DIRECTORY presets examples DESTINATION share/mete)
install(FILES README.md DESTINATION share/doc/mete)
install(DIRECTORY docs DESTINATION share/doc/mete)

# The rest names the prefix, which may be chosen as late as the installation.
install(CODE "set(mete \"$<TARGET_FILE:mete>\")\nset(packaging \"${CMAKE_SOURCE_DIR}/packaging\")")
install(CODE [[
    set(root "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}")
    # The manual links to the examples.
    file(CREATE_LINK ../../mete/examples "${root}/share/doc/mete/examples" SYMBOLIC)
    configure_file("${packaging}/mete.service.in" "${root}/lib/systemd/system/mete.service"
        NO_SOURCE_PERMISSIONS @ONLY)
    configure_file("${packaging}/completion.zsh.in" "${root}/share/zsh/vendor-completions/_mete"
        NO_SOURCE_PERMISSIONS @ONLY)
    configure_file("${packaging}/completion.fish.in"
        "${root}/share/fish/vendor_completions.d/mete.fish" NO_SOURCE_PERMISSIONS @ONLY)
    execute_process(
        COMMAND "${packaging}/write-man-pages" "${mete}" "${root}/share/man/man1"
            "${CMAKE_INSTALL_PREFIX}/share/doc/mete"
        COMMAND_ERROR_IS_FATAL ANY)
    execute_process(
        COMMAND "${packaging}/write-completion" "${mete}"
            "${root}/share/bash-completion/completions/mete"
        COMMAND_ERROR_IS_FATAL ANY)
]])

# For the packages: what their program uses that its dynamic section does not tell.
list(JOIN archives "\n" archive_lines)
file(WRITE "${CMAKE_BINARY_DIR}/archives.txt" "${archive_lines}\n")
file(WRITE "${CMAKE_BINARY_DIR}/loaded-libraries.txt" "${hwloc_library}\n")
