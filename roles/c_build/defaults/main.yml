---
# pkg-config names of the libraries that the program links. A new version of one causes a new build.
c_build_libraries: []
