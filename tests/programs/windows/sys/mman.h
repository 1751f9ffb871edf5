// A shared, writable view of a whole file, for Windows.
#pragma once
#define WIN32_LEAN_AND_MEAN
#include <io.h>
#include <windows.h>

#define mmap(address, size, protection, flags, file, offset) \
    MapViewOfFile(CreateFileMappingA((HANDLE)_get_osfhandle(file), NULL, PAGE_READWRITE, 0, 0, NULL), \
                  FILE_MAP_WRITE, 0, 0, size)
