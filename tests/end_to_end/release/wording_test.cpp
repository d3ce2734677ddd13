// What a user reads: the tutorial's output, the width of lines, help and completion.

#include <regex>

#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

struct TutorialStep {
  std::string command;
  std::optional<std::string> output;
};

/// Each line of an "sh" block is a command. In a "console" block, what follows a "$" line is its output.
std::vector<TutorialStep> steps_in(const std::string& page) {
  std::vector<TutorialStep> steps;
  std::string block;
  for (const std::string_view whole : lines_of(page)) {
    const std::string line(whole.substr(0, whole.find('\n')));
    if (line.starts_with("```")) {
      block = line.substr(3);
    } else if (block == "sh") {
      steps.push_back({line, std::nullopt});
    } else if (block == "console" && line.starts_with("$ ")) {
      steps.push_back({line.substr(2), ""});
    } else if (block == "console") {
      steps.back().output = steps.back().output.value() + line + "\n";
    }
  }
  return steps;
}

class Wording : public Sandbox {
 protected:
  Wording() { environment_.erase("COLUMNS"); }

  void expect_within(std::size_t width, const std::string& command) {
    const std::string text = sh(command + " 2>&1").out;
    EXPECT_THAT(text, Not(IsEmpty())) << command;
    for (const std::string& line : split(text, "\n")) {
      const auto is_a_character = [](char c) { return (static_cast<unsigned char>(c) & 0xC0U) != 0x80; };
      EXPECT_LE(std::ranges::count_if(line, is_a_character), width) << command << "\n" << line;
    }
  }
};

TEST_F(Wording, TheTutorialsCommandsPrintWhatItShows) {
  if (!contains(ok("nvcc --version"), "release 13.0")) GTEST_SKIP() << "the tutorial shows the counts of nvcc 13.0";
  environment_["GIT_AUTHOR_NAME"] = "Demo";
  const auto masked = [](const std::string& text) {
    const std::regex varying(R"(\b[0-9a-f]{7}\b|\d{4}-\d\d-\d\d|\d+ compiles)");
    return std::regex_replace(text, varying, "#");
  };
  const std::vector<TutorialStep> steps = steps_in(ok("cat \"$SOURCES/docs/tutorial.md\""));
  ASSERT_GT(steps.size(), 10);
  ok("cd \"$SOURCES\" && " + steps.front().command);
  for (const TutorialStep& step : std::span(steps).subspan(1)) {
    const std::string script = "cd ~/flow && { " + step.command + "\n} 2>&1";
    if (step.output) {
      EXPECT_EQ(masked(sh(script).out), masked(*step.output)) << step.command;
    } else {
      ok(script);
    }
  }
}

TEST_F(Wording, NoLineIsWiderThanTheTerminalOrALogAndAShortenedNameCanBePasted) {
  const auto set = [&](const std::string& values) {
    std::string source =
        "template <class...> struct a_policy_with_a_long_name {};\nusing P = a_policy_with_a_long_name<long, "
        "long>;\ntemplate <class, int> " +
        kernel("a_kernel_from_a_library", values);
    for (const char* number : {"1", "2"})
      source += std::string("auto* instance") + number +
                " = a_kernel_from_a_library<a_policy_with_a_long_name<P, P, P, P>, " + number + ">;\n";
    write("a.cu", source);
  };
  set("8");
  commit("start");
  compile("-c a.cu");
  set("100");
  commit(
      "A subject that runs on and on, as some do, for far longer than any terminal is wide, and then for a little "
      "longer still");
  compile("-c a.cu");
  const std::string command =
      ok("COLUMNS=90 regblame blame | sed -n '/find the lines/,$p' | sed 's/find the lines://'");
  EXPECT_THAT(command, HasSubstr("..."));
  EXPECT_EQ(json::parse(ok(std::string(trim(command)) + " --json"))["findings"].size(), 1);
  write("regblame.toml", "[[budget]]\nregisters = 32\n");
  for (const char* arguments :
       {"show", "show --sort occupancy", "diff HEAD~", "blame", "log library", "check --base HEAD~", "bisect library",
        "explain library", "tune library --max-compiles 4", "try library --with -DSOME_FLAG", "doctor", "--help",
        "check --help", "blame nothing_like_it", "nvcc -arch=sm_80 -c a.cu"}) {
    expect_within(120, std::string("regblame ") + arguments);
    expect_within(90, std::string("COLUMNS=90 regblame ") + arguments);
  }
}

TEST_F(Wording, ACheckGivesItsVerdictFirstAndTellsOfALossOnce) {
  use_stand_in();
  write("regblame.toml", "[[budget]]\nthreads = 1024\n");
  const auto checked = [&](const std::string& source) {
    write("a.cu", source);
    compile("-c a.cu");
    return sh("regblame check --base HEAD").out;
  };
  write("a.cu", "k 20\n");
  commit("start");
  compile("-c a.cu");
  EXPECT_THAT(checked("k 24\n"),
              testing::ContainsRegex("^regblame check passed.*\nAgainst .*: 1 kernel grew .none lost occupancy."));
  const std::string failed = checked("k 40\n");
  EXPECT_THAT(failed, testing::AllOf(testing::StartsWith("regblame check failed"), HasSubstr("20 -> 40 registers"),
                                     HasSubstr("the base had 2"), Not(HasSubstr("2 -> 1")), Not(HasSubstr("-> 50%"))));
}

TEST_F(Wording, DiffHoldsEveryTrialSinceTheLastCommitAgainstIt) {
  use_stand_in();
  const auto build = [&](const std::string& registers) {
    write("a.cu", "k " + registers + "\nsteady 8\n");
    compile("-c a.cu");
  };
  build("90");
  commit("older");
  build("32");
  commit("start");
  for (const char* registers : {"64", "24", "40"}) build(registers);
  std::vector<json> values;
  const json trials = ask("diff --trials --kernel k")["trials"];
  for (const json& trial : trials) {
    EXPECT_EQ(trial["changes"].at(0)["before"]["registers"], 32);
    values.push_back(trial["changes"].at(0)["after"]["registers"]);
  }
  EXPECT_THAT(values, ElementsAre(64, 24, 40));
  EXPECT_THAT(ok("regblame diff --trials"),
              testing::AllOf(HasSubstr("3 trials"), HasSubstr("32 -> 24"), Not(HasSubstr("steady"))));
  EXPECT_THAT(ok("regblame diff --trials HEAD~"), HasSubstr("90 -> 24"));
  commit("keep the last");
  EXPECT_THAT(ok("regblame diff --trials"), HasSubstr("0 trials"));
}

TEST_F(Wording, AFlagExperimentIsATrialAndNeverTheBaseOfTheOthers) {
  const auto build = [&](const std::string& values, const std::string& flags) {
    write("a.cu", "#ifndef N\n#define N " + values + "\n#endif\n" + kernel("k", "N"));
    compile(flags + " -c a.cu");
    return bare_registers(flags + " a.cu");
  };
  const std::int64_t usual = build("8", "");
  commit("start");
  const std::vector<json> expected{build("30", ""), build("8", "-DN=60"), build("8", "")};
  const json trials = ask("diff --trials")["trials"];
  std::vector<json> values;
  for (const json& trial : trials) {
    EXPECT_EQ(trial["changes"].at(0)["before"]["registers"], usual);
    values.push_back(trial["changes"].at(0)["after"]["registers"]);
  }
  EXPECT_EQ(values, expected);
}

TEST_F(Wording, WhatStillHurtsComesBeforeWhatWasUndoneAndAnUnknownArchitectureIsNoAllClear) {
  for (const std::string& source : {kernel("k", 8) + kernel("live", 8), kernel("k", 100) + kernel("live", 40),
                                    spilling_kernel("k", 8) + kernel("live", 40)}) {
    write("a.cu", source);
    commit("change");
    compile("-c a.cu");
  }
  EXPECT_THAT(ok("regblame blame HEAD~2..HEAD"), testing::StartsWith("live "));
  EXPECT_THAT(sh("regblame blame --arch sm_90").err, HasSubstr("it is built for sm_80"));

  EXPECT_THAT(ok("COLUMNS=60 regblame log k"), HasSubstr(head().substr(0, 7)));
}

TEST_F(Wording, InspectGivesEachLessonOnce) {
  write("a.cu", spilling_kernel("one", 50) + spilling_kernel("two", 60));
  ok("nvcc -arch=sm_80 -Xptxas=-v -c a.cu 2>build.log && regblame inspect --explain build.log | tr -s ' \\n' ' ' "
     ">said");
  EXPECT_EQ(ok("grep -o 'Spills:' said | wc -l; grep -o 'did not fit' said | wc -l"), "2\n1\n");
}

TEST_F(Wording, BothShellsCompleteKernelNamesAndHelpListsEveryCommand) {
  REGBLAME_NEEDS(sh("command -v zsh").status == 0, "zsh");
  use_stand_in();
  write("a.cu", "_Z4blurILi3EEvPf 20\nblend 8\nother 8\n");
  compile("-c a.cu");
  ok("mkdir ../made && regblame manual ../made");
  const auto in_bash = [&](const std::string& words) {
    return ok("source ../made/regblame; COMP_WORDS=(" + words +
              "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _regblame; echo ${COMPREPLY[*]}");
  };
  EXPECT_EQ(in_bash("regblame tune bl"), "blend blur\n");
  EXPECT_EQ(in_bash("regblame show --kernel o"), "other\n");
  EXPECT_EQ(in_bash("regblame import bl"), "\n");
  EXPECT_EQ(ok("zsh -fc 'compadd() { echo $@[2,-1] }; words=(regblame bisect bl) CURRENT=3 PREFIX=bl; source "
               "../made/_regblame'"),
            "blend blur other\n");

  const std::string overview = ok("regblame --help");
  for (const std::string& name : split(in_bash("regblame ''"), " \n"))
    EXPECT_THAT(overview, HasSubstr("regblame " + name));
}

}  // namespace
}  // namespace regblame::test
