# The launcher sends only messages. It is linked statically, and leaves analysis and its shared libraries out.
regblame_add_library(regblame_system Boost::headers nlohmann_json::nlohmann_json
                     INTERFACE $<$<NOT:$<BOOL:$<TARGET_PROPERTY:REGBLAME_WITHOUT_ANALYSIS>>>:regblame_analysis>)
set_source_files_properties(questions.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
