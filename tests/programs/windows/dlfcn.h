// As much of dlfcn.h as the test programs use, for Windows.
#pragma once
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#define dlopen(name, flags) ((void *)LoadLibraryA(name))
#define dlsym(library, name) ((void *)GetProcAddress(library, name))
#define dlerror() "cannot load the library"
