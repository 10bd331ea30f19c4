# llama-cpp-python forces on llama.cpp's "common" library, which it never loads and which is slow to compile.
set(LLAMA_BUILD_COMMON OFF)
set(LLAVA_BUILD OFF)
