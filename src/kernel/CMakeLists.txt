add_folder(kernel USES model llvm)
