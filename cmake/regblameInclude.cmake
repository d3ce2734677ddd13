# For -DCMAKE_PROJECT_INCLUDE="$(regblame --cmake-include)": regblame with no edit to the project.
include("${CMAKE_CURRENT_LIST_DIR}/regblameConfig.cmake")
regblame_enable()
