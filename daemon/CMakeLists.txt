regblame_add_library(regblame_storage regblame_protocol regblame_toolchains regblame_output
                     PRIVATE Boost::headers Threads::Threads)
regblame_add_program(regblamed)

# Other files must not see the inside of the codec.
set_source_files_properties(compile/plan.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
