/* Shared libraries that are loaded only when they are wanted. */
#pragma once

/* From `path`, where the build found it, or else wherever this machine keeps a library of that
 * name. NULL, with the cause in dlerror(), if there is none. It stays until the process ends. */
void *library_open(const char *path);
