// The action's script and the commands of examples/ci, in checkouts like those that GitHub and GitLab make.

#include <set>

#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

std::string ci_example(const std::string& name) {
  return system::read_file(fs::path(REGBLAME_SOURCE_DIR) / "examples/ci" / name);
}

/// The values of the YAML lines that start with one of `keys`. For "|" it is the indented block below.
Strings yaml_values(const std::string& text, const Strings& keys) {
  Strings values;
  std::optional<std::size_t> block_indent;
  for (const std::string& line : split(text, "\n")) {
    const std::size_t indent = line.find_first_not_of(' ');
    const std::string content(trim(line));
    if (block_indent && indent > *block_indent) {
      values.back() += content + "\n";
      continue;
    }
    block_indent.reset();
    for (const std::string& key : keys) {
      if (content == key + " |") {
        block_indent = indent;
        values.emplace_back();
      } else if (content.starts_with(key + " ")) {
        values.push_back(content.substr(key.size() + 1) + "\n");
      }
    }
  }
  return values;
}

/// The one-line value of `key` in an example, as a word for the shell.
std::string example_setting(const std::string& name, const std::string& key) {
  return shell_word(std::string(trim(yaml_values(ci_example(name), {key + ":"}).at(0))));
}

/// The project is its author's repository, ../remote is the service's copy, and each job runs in a new ../job.
class CiJob : public Sandbox {
 protected:
  CiJob() {
    ok("git init -q --bare ../remote && git remote add origin \"file://$(realpath ../remote)\"");
    ok("git config --global uploadpack.allowAnySHA1InWant true");
    environment_["SCRATCH"] = scratch_.path();
    environment_["PROGRAMS"] = REGBLAME_BIN_DIR;
  }

  /// A directory for PATH with this machine's usual programs, but no toolkit and none of `missing`, a shell pattern.
  /// Its apt-get can add git, CMake and Ninja.
  std::string image_without(const std::string& missing) {
    environment_["MACHINE_PATH"] = environment_["PATH"];
    write("../image/apt-get", R"sh(#!/bin/sh
for package; do
  case $package in
    git | cmake | ninja-build) ln -sf "$(PATH=$MACHINE_PATH command -v "${package%-build}")" "$SCRATCH/image" ;;
  esac
done
)sh");
    write("../image/dpkg-query", "#!/bin/sh\nprintf installed\n");
    ok("chmod +x ../image/* && for program in /usr/bin/*; do case ${program##*/} in "
       "apt* | dpkg-query | nvcc | *mamba | conda | regblame* | " +
       missing + ") ;; *) usual+=(\"$program\") ;; esac; done && ln -s \"${usual[@]}\" ../image");
    return scratch_.path() / "image";
  }

  /// An image of NVIDIA's, with no regblame on PATH.
  std::string cuda_image() {
    const fs::path nvcc(trim(ok("command -v nvcc")));
    return (scratch_.path() / "quick:").string() + image_without("git | cmake | ninja") + ":" +
           nvcc.parent_path().string();
  }

  /// regblame's repository, as far as a job needs it once the programs are cached.
  void publish_regblame() {
    ok("git init -q ../server/OWNER/regblame && cd ../server/OWNER/regblame && cp -r \"$SOURCES/scripts\" . && "
       "git add -A && git commit -qm scripts");
  }

  /// The commands that check `ref` out in a new job, with no history in it or in its submodules.
  std::string checkout(const std::string& ref) {
    ok("if [ -d ../job ]; then regblame -C ../job daemon stop; fi; rm -rf ../job && mkdir ../job");
    return "cd ../job\ngit init -q\ngit remote add origin \"file://$SCRATCH/remote\"\n"
           "git fetch -q --no-tags --depth=1 origin " +
           ref + "\ngit checkout -q --detach FETCH_HEAD\ngit submodule -q update --init --recursive --depth=1\n";
  }

  /// The variables of GitHub's runner, and the programs as its cache has restored them.
  std::string github_runner() {
    ok("rm -rf ../runner && mkdir -p ../runner/regblame && ln -s \"$PROGRAMS\" ../runner/regblame/bin");
    const std::string number = std::to_string(++jobs_);
    return "set -e\nexport GITHUB_ACTIONS=true RUNNER_TEMP=$SCRATCH/runner GITHUB_PATH=$SCRATCH/runner/path "
           "GITHUB_STEP_SUMMARY=$SCRATCH/runner/summary GITHUB_EVENT_PATH=$SCRATCH/event.json GITHUB_BASE_REF= "
           "GITHUB_SERVER_URL=file://$SCRATCH/server GITHUB_RUN_ID=" +
           number + " HOSTNAME=container-" + number + "\n";
  }

  /// `first` runs before the checkout, and `then` after it.
  system::Outcome action(const std::string& ref, const std::string& variables, const std::string& first = "",
                         const std::string& then = "") {
    return sh(github_runner() + "export SHARE=true BUILD= CONFIGURE= " + variables + "\n" + first + checkout(ref) +
              then + R"(
"$SOURCES/scripts/action" key
"$SOURCES/scripts/action" install
PATH=$(cat "$GITHUB_PATH"):$PATH
"$SOURCES/scripts/action" gate
)");
  }

  /// Commits the edits on a branch, and gives the service the merge of that branch into main, which stays as it is.
  void open_pull_request() {
    ok("git checkout -qB change");
    commit("change");
    ok("git checkout -q --detach main && git merge -q --no-ff change -m merge && "
       "git push -qf origin HEAD:refs/pull/1/merge && git checkout -q main");
  }

  void push_main(const std::string& subject) {
    commit(subject);
    ok("git push -q origin main");
  }

  /// Each refusal leaves a line in ../refused.
  void refuse_pushes() {
    write("../remote/hooks/pre-receive", "#!/bin/sh\necho >>\"$SCRATCH/refused\"\nexit 1\n");
    ok("chmod +x ../remote/hooks/pre-receive");
  }

  void write_cmake_project() {
    write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.25)\nproject(p CUDA)\nadd_library(a OBJECT a.cu)\n");
    write(".gitignore", "build\n");
  }

  /// For the stand-in, which CMake would not take for a CUDA compiler.
  void write_custom_project(const std::string& source = "a.cu") {
    write("CMakeLists.txt",
          "cmake_minimum_required(VERSION 3.25)\nproject(p NONE)\nset(source ${CMAKE_SOURCE_DIR}/" + source + R"()
add_custom_command(OUTPUT a.o COMMAND nvcc -arch=sm_80 -c ${source} -o a.o DEPENDS ${source} VERBATIM)
add_custom_target(a ALL DEPENDS a.o)
)");
    write(".gitignore", "build\n");
  }

  /// Makes the repository ../NAME, with `text` in its a.cu, and adds it to `parent` as a submodule.
  void add_submodule(const std::string& parent, const std::string& name, const std::string& text) {
    write("../" + name + "/a.cu", text);
    ok("cd ../" + name + " && git init -q && git add -A && git commit -qm start");
    ok("git -C " + parent + " submodule -q add \"file://$SCRATCH/" + name + "\" " + name);
  }

  bool has_shared_history() { return sh("git -C ../remote rev-parse -q --verify refs/regblame/history").status == 0; }

  const std::string on_push_ = "GITHUB_EVENT_NAME=push ";
  const std::string on_pull_request_ = "GITHUB_EVENT_NAME=pull_request GITHUB_BASE_REF=main ";
  int jobs_ = 0;
};

TEST_F(CiJob, GitHubsExampleWorksWithCachedProgramsAndFromAFork) {
  const std::string workflow = ci_example("github-actions.yml");
  EXPECT_THAT(workflow, Not(HasSubstr("${{"))) << "a fork's pull request gets no variable and no secret";
  write_cmake_project();
  write("regblame.toml", "[[budget]]\nspill_bytes = 0\n");
  write("a.cu", kernel("k", 10));
  push_main("start");
  write("a.cu", kernel("k", 50));
  open_pull_request();

  const std::string inputs =
      "CONFIGURE=" + example_setting("github-actions.yml", "configure") + " PATH=" + shell_word(cuda_image());
  const std::string first_step = yaml_values(workflow, {"- run:"}).at(0);
  const system::Outcome pushed = action("main", on_push_ + inputs, first_step);
  EXPECT_EQ(pushed.status, 0) << pushed.out << pushed.err;
  EXPECT_TRUE(has_shared_history());

  refuse_pushes();
  const system::Outcome checked = action("refs/pull/1/merge", on_pull_request_ + inputs, first_step);
  EXPECT_EQ(checked.status, 1) << checked.out << checked.err;
  EXPECT_THAT(read("../runner/summary"), HasSubstr("1 kernel grew"));
  EXPECT_FALSE(exists("../refused"));
  EXPECT_FALSE(exists("../job/build")) << "nothing is built";
}

TEST_F(CiJob, TheBuildInputBuildsInTheWorkspaceAndMainsBuildIsNotRepeated) {
  write_cmake_project();
  write("a.cu", kernel("k", 10));
  push_main("start");
  write("a.cu", kernel("k", 50));
  open_pull_request();

  const std::string inputs =
      "BUILD='echo >>$SCRATCH/builds; cmake -B build -G Ninja -DCMAKE_CUDA_ARCHITECTURES=80 && cmake --build build'";
  const system::Outcome pushed = action("main", on_push_ + inputs);
  EXPECT_EQ(pushed.status, 0) << pushed.out << pushed.err;
  EXPECT_THAT(pushed.out, testing::ContainsRegex("^regblame-[a-z0-9_]+-[0-9a-f]{32}\n"));
  EXPECT_THAT(read("../runner/path"), HasSubstr("/regblame/bin"));

  const system::Outcome checked = action("refs/pull/1/merge", on_pull_request_ + inputs);
  EXPECT_EQ(checked.status, 1) << checked.out << checked.err;
  EXPECT_THAT(read("../runner/summary"), HasSubstr("1 kernel grew"));
  EXPECT_TRUE(exists("../job/build/CMakeFiles/a.dir/a.cu.o"));
  EXPECT_EQ(read("../builds"), "\n\n") << "each job builds once";
}

TEST_F(CiJob, AShallowCloneIsToldToFetch) {
  use_stand_in();
  write("a.cu", "k 20\n");
  commit("start");
  ok("git checkout -qb change");
  commit("a change");
  ok("git checkout -q main");
  commit("another");
  ok("git clone -q -b change --depth 1 --no-single-branch \"file://$PWD\" ../job");
  EXPECT_THAT(sh("regblame -C ../job check --base origin/main").err, HasSubstr("git fetch --unshallow"));
}

class ActionScript : public CiJob {
 protected:
  ActionScript() {
    use_stand_in();
    write("a.cu", "k 20\n");
    push_main("start");
  }

  const std::string build_ = "BUILD='nvcc -c a.cu' ";
};

TEST_F(ActionScript, TakesExactlyOneOfConfigureAndBuild) {
  const system::Outcome neither = action("main", on_push_);
  EXPECT_EQ(neither.status, 2);
  EXPECT_THAT(neither.err, HasSubstr("::error::regblame: the action needs the input 'configure'"));
  const system::Outcome both = action("main", on_push_ + build_ + "CONFIGURE=true");
  EXPECT_EQ(both.status, 2);
  EXPECT_THAT(both.err, HasSubstr("not both"));
  EXPECT_THAT(ok("cat \"$SOURCES/action.yml\""),
              testing::AllOf(HasSubstr("CONFIGURE: ${{ inputs.configure }}"), HasSubstr("BUILD: ${{ inputs.build }}")));
}

TEST_F(ActionScript, AFailedBuildFailsTheJobAndSharesNothing) {
  const system::Outcome outcome = action("main", on_push_ + "BUILD='nvcc -c a.cu; echo \"BUILD=$BUILD.\"; exit 7'");
  EXPECT_EQ(outcome.status, 7);
  EXPECT_THAT(outcome.out, HasSubstr("BUILD=.")) << "the build does not see the action's variables";
  EXPECT_FALSE(has_shared_history());
}

TEST_F(ActionScript, AMergeQueuesCommitIsJudgedAgainstItsBase) {
  EXPECT_THAT(ci_example("github-actions.yml"), HasSubstr("\n  merge_group:"));
  const std::string base = head();
  write("a.cu", "k 120\n");
  const std::string queued = commit("grow");
  ok("git push -q origin HEAD:refs/heads/queue");
  const json commit_message = {{"message", R"("base_sha": ")" + queued + "\""}};
  write("../event.json", json{{"merge_group", {{"base_sha", base}, {"head_commit", commit_message}}}}.dump(2));
  const system::Outcome outcome = action("queue", "GITHUB_EVENT_NAME=merge_group " + build_);
  EXPECT_EQ(outcome.status, 1) << outcome.out << outcome.err;
  EXPECT_THAT(read("../runner/summary"), HasSubstr("1 kernel grew"));
  EXPECT_FALSE(has_shared_history());

  write("../event.json", "{}");
  const system::Outcome unknown = action("queue", "GITHUB_EVENT_NAME=merge_group " + build_);
  EXPECT_EQ(unknown.status, 2);
  EXPECT_THAT(unknown.err, HasSubstr("no base_sha"));
}

TEST_F(ActionScript, ABumpOfANestedSubmoduleGetsAVerdict) {
  add_submodule(".", "outer", "");
  add_submodule("../outer", "inner", "k 20\n");
  const std::string bump = "git -C ../outer commit -qam bump && git -C outer pull -q --no-recurse-submodules";
  ok(bump);
  push_main("add the libraries");
  for (const auto& [registers, status] : {std::pair{21, 0}, std::pair{120, 1}}) {
    write("../inner/a.cu", "k " + std::to_string(registers) + "\n");
    ok("git -C ../inner commit -qam change && git -C ../outer/inner pull -q && " + bump);
    open_pull_request();
    const system::Outcome outcome =
        action("refs/pull/1/merge", on_pull_request_ + "BUILD='nvcc -c outer/inner/a.cu -o a.o'");
    EXPECT_EQ(outcome.status, status) << outcome.out << outcome.err;
    EXPECT_THAT(read("../runner/summary"), HasSubstr("1 kernel grew"));
  }
}

TEST_F(ActionScript, ARefusedPushChangesNoVerdict) {
  write("a.cu", "k 120\n");
  write("regblame.toml", "[[budget]]\nregisters = 64\n");
  commit("over the budget");
  ok("git push -q origin HEAD:refs/heads/over");
  refuse_pushes();
  for (const auto& [branch, status] : {std::pair{"main", 0}, std::pair{"over", 1}}) {
    const system::Outcome outcome = action(branch, on_push_ + build_);
    EXPECT_EQ(outcome.status, status) << outcome.out << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr("::warning::regblame: cannot push"));
    EXPECT_THAT(read("../runner/summary"), Not(IsEmpty()));
  }
}

TEST_F(ActionScript, AFailedPullChangesNoVerdict) {
  write("regblame.toml", "[[budget]]\nregisters = 16\n");
  push_main("a budget");
  const system::Outcome outcome =
      action("main", on_push_ + build_, "", "git remote set-url origin \"$SCRATCH/no-such-repository\"");
  EXPECT_EQ(outcome.status, 1) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("::warning::regblame: cannot pull"));
}

TEST_F(ActionScript, MainIsSharedAlsoOverItsBudgetUnlessSharingIsOff) {
  write("regblame.toml", "[[budget]]\nregisters = 16\n");
  push_main("a budget");
  EXPECT_EQ(action("main", on_push_ + build_ + "SHARE=false").status, 1);
  EXPECT_FALSE(has_shared_history());
  EXPECT_EQ(action("main", on_push_ + build_).status, 1);
  EXPECT_TRUE(has_shared_history());
}

/// The project is a small regblame: the real scripts and dependencies, and a program that is a copy of the header.
class ActionInstall : public CiJob {
 protected:
  ActionInstall() {
    ok("cp -r \"$SOURCES/scripts\" .");
    write("CMakePresets.json", R"({"version": 6, "configurePresets": [{"name": "portable", "generator": "Ninja"}]})");
    write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.25)
project(small CXX)
# CMake would find this machine's nvcc also where PATH has none.
set(CMAKE_FIND_ROOT_PATH "${PROJECT_BINARY_DIR}")
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM ONLY)
include("$ENV{SOURCES}/cmake/dev/dependencies.cmake")
install(PROGRAMS "${CUDA_OCCUPANCY_INCLUDE_DIR}/cuda_occupancy.h" TYPE BIN RENAME regblame)
)");
    write("../toolkit/bin/nvcc", "");
    write("../toolkit/targets/x86_64-linux/include/cuda_occupancy.h", "the toolkit's\n");
    rocm_image_ = image_without("python3");
    write("../image/python3", R"(#!/bin/sh
[ "$1 $2 $3" = "-m pip install" ] || exit 1
while [ "$1" != --target ]; do shift; done
mkdir -p "$2/nvidia/cu13/include" && echo "the wheel's" >"$2/nvidia/cu13/include/cuda_occupancy.h"
)");
    ok("chmod +x ../toolkit/bin/nvcc ../image/python3");
    toolkit_image_ = (scratch_.path() / "toolkit/bin:").string() + rocm_image_;
  }

  std::string step(const std::string& image, const std::string& arguments) {
    return ok("PATH=" + shell_word(image) + " scripts/action " + arguments);
  }

  std::string rocm_image_;
  std::string toolkit_image_;
};

TEST_F(ActionInstall, AnImageWithNoNvccGetsTheHeaderAlone) {
  const std::string key = step(rocm_image_, "key");
  step(rocm_image_, "install ../programs");
  EXPECT_EQ(read("../programs/bin/regblame"), "the wheel's\n");
  EXPECT_EQ(step(rocm_image_, "key"), key);
}

TEST_F(ActionInstall, TheKeyCoversTheSourcesAndTheHeaderThatIsUsed) {
  step(toolkit_image_, "install ../programs");
  EXPECT_EQ(read("../programs/bin/regblame"), "the toolkit's\n");

  std::set<std::string> keys{step(rocm_image_, "key"), step(toolkit_image_, "key")};
  write("../toolkit/targets/x86_64-linux/include/cuda_occupancy.h", "a newer toolkit's\n");
  keys.insert(step(toolkit_image_, "key"));
  write("engines/build/new.cpp", "");
  keys.insert(step(toolkit_image_, "key"));
  EXPECT_EQ(keys.size(), 4);

  ok("cp -r . ../elsewhere");
  EXPECT_EQ(ok("PATH=" + shell_word(toolkit_image_) + " ../elsewhere/scripts/action key"), step(toolkit_image_, "key"));
}

class GitLabExample : public CiJob {
 protected:
  GitLabExample() {
    simulate_nvcc();
    image_ = cuda_image();
    publish_regblame();
  }

  /// With the programs in its cache. The runner makes the checkout with a git of its own.
  system::Outcome job(const std::string& ref, const std::string& variables) {
    const std::string example = ci_example("gitlab-ci.yml");
    const Strings commands = yaml_values(example.substr(example.find("before_script:")), {"-"});
    return sh("set -e\n" + checkout(ref) + "export TOOL_URL=file://$SCRATCH/server/OWNER/regblame CONFIGURE=" +
              example_setting("gitlab-ci.yml", "CONFIGURE") + " PATH=" + shell_word(image_) + " " + variables +
              R"(
cached=.regblame-cache/$("$SCRATCH/server/OWNER/regblame/scripts/action" key)
mkdir -p "$cached" && ln -s "$PROGRAMS" "$cached/bin"
)" + join(commands, ""));
  }

  std::string image_;
};

TEST_F(GitLabExample, AMergedResultIsNotChargedWithWhatTheTargetBranchDid) {
  write_custom_project();
  write("a.cu", kernel("k", 10));
  const std::string root = commit("start");
  ok("git checkout -qb harmless && echo '// a remark' >> a.cu && git commit -qam remark && git checkout -q main");
  write("a.cu", kernel("k", 50));
  const std::string target = commit("grow");
  ok("git checkout -qb merged && git merge -q harmless -m merge && git push -q origin main merged");
  const system::Outcome outcome =
      job("merged", "CI_MERGE_REQUEST_DIFF_BASE_SHA=" + root + " CI_MERGE_REQUEST_TARGET_BRANCH_SHA=" + target);
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(read("../job/registers.md"), HasSubstr("1 unchanged"));
}

TEST_F(GitLabExample, ABumpOfASubmoduleThatCostsOccupancyFails) {
  write_custom_project("library/a.cu");
  add_submodule(".", "library", kernel("k", 10));
  push_main("start");
  const std::string base = head();
  write("../library/a.cu", kernel("k", 50));
  ok("git -C ../library commit -qam grow && git -C library pull -q && git commit -qam bump && "
     "git push -q origin HEAD:refs/merge-requests/1/head");
  const system::Outcome outcome = job("refs/merge-requests/1/head", "CI_MERGE_REQUEST_DIFF_BASE_SHA=" + base);
  EXPECT_EQ(outcome.status, 1) << outcome.out << outcome.err;
  EXPECT_THAT(read("../job/registers.md"), HasSubstr("1 kernel grew"));
}

TEST_F(GitLabExample, TheDefaultBranchIsSharedAndARefusedPushChangesNoVerdict) {
  write_custom_project();
  write("regblame.toml", "[[budget]]\nspill_bytes = 0\n");
  write("a.cu", kernel("k", 10));
  push_main("start");
  const system::Outcome shared = job("main", "HISTORY_REMOTE=$SCRATCH/remote");
  EXPECT_EQ(shared.status, 0) << shared.out << shared.err;
  EXPECT_TRUE(has_shared_history());

  write("a.cu", kernel("k", 12));
  push_main("change");
  refuse_pushes();
  const system::Outcome refused = job("main", "HISTORY_REMOTE=$SCRATCH/remote");
  EXPECT_EQ(refused.status, 0) << refused.out << refused.err;
  EXPECT_THAT(refused.out, HasSubstr("cannot push"));
}

/// A history of two commits, of which the second costs registers.
class BackfillExample : public CiJob {
 protected:
  BackfillExample() {
    simulate_nvcc();
    write_custom_project();
    write("a.cu", kernel("k", 10));
    commit("start");
    write("a.cu", kernel("k", 50));
    push_main("grow");
  }

  void expect_every_commit_measured() {
    ok("regblame pull");
    EXPECT_THAT(each(ask("blame")["findings"], "commit"), ElementsAre(head()));
  }
};

TEST_F(BackfillExample, TheSlurmArraysTasksTogetherMeasureAShortHistory) {
  for (const std::string task : {"1", "2"}) {
    ok("SLURM_ARRAY_TASK_ID=" + task +
       " SLURM_ARRAY_TASK_COUNT=2 SLURM_CPUS_PER_TASK=1 sh \"$SOURCES/examples/ci/backfill.sbatch\" "
       "\"$SCRATCH/remote\"");
  }
  expect_every_commit_measured();
}

TEST_F(BackfillExample, TheMatrixsJobsTogetherMeasureAShortHistory) {
  publish_regblame();
  const std::string image = cuda_image();
  const Strings steps = yaml_values(ci_example("backfill-matrix.yml"), {"- run:", "run:"});
  for (const std::string shard : {"1", "2"}) {
    std::string script = github_runner() + "export SHARD=" + shard +
                         "/2 CONFIGURE=" + example_setting("backfill-matrix.yml", "CONFIGURE") +
                         " PATH=" + shell_word(image) + "\n" + steps.at(0) + "git clone -q ../remote ../job-" + shard +
                         "\ncd ../job-" + shard + "\n: >\"$GITHUB_PATH\"\n";
    // Each step has a shell of its own, with what earlier steps have added to PATH.
    for (std::size_t at = 1; at < steps.size(); ++at)
      script += "PATH=$(tr '\\n' : <\"$GITHUB_PATH\")$PATH sh -ec " + shell_word(steps[at]) + "\n";
    ok(script);
  }
  expect_every_commit_measured();
}

}  // namespace
}  // namespace regblame::test
