---
argument_specs:
  main:
    short_description: Build one of vcpe's C programs on the host, and leave its path in c_build_result.path
    options:
      c_build_source:
        type: str
        required: true
        description: The folder of its sources in the collection.
      c_build_program:
        type: str
        required: true
        description: The name of the program.
      c_build_libraries:
        type: list
        elements: str
        default: []
        description: The pkg-config names of the libraries that it links.
