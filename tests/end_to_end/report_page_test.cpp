// The report, in headless Chromium.

#include "tests/support/sandbox.hpp"

namespace regblame::test {
namespace {

class Report : public Sandbox {};

/// Uses the page as a person would, and leaves what it saw in the title.
constexpr const char* user = R"(<script>
const $ = (selector) => document.querySelector(selector);
const seen = [document.querySelectorAll("#rows tr").length, $("#rows td").textContent];
$("#columns th:nth-child(4) button").click();
seen.push($("#rows td").textContent);
$("#filter").value = "K4999 sm_80";
$("#filter").dispatchEvent(new Event("input"));
$("#rows tr").click();
seen.push($("#name").textContent, $("#step .subject").textContent, $("text.budget").textContent, $("line.occupancy") !== null);
$(".band").dispatchEvent(new Event("click"));
seen.push($("#step .subject").textContent, document.querySelectorAll("img").length);
document.title = encodeURIComponent(JSON.stringify(seen));
</script>)";

TEST_F(Report, FiveThousandKernelsCanBeSortedFilteredAndClicked) {
  if (sh("command -v chromium").status != 0) GTEST_SKIP() << "needs chromium on PATH";
  use_stand_in();
  write("regblame.toml", "[[budget]]\nregisters = 48\nlevel = 'warn'\n");
  ok("seq -f 'k%g 32' 5000 > a.cu && regblame-launch nvcc -c a.cu");
  commit("start");
  ok("sed -i 's/^k4999 32/k4999 64/; s/^k7 32/k7 8/' a.cu && regblame-launch nvcc -c a.cu");
  const std::string subject = "</script><img src=x> /*data*/";
  commit(subject);
  ok("regblame report -o page.html");
  write("page.html", read("page.html") + user);
  const std::string page =
      ok(std::string("chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
                     "--disable-component-update "
                     "--disable-sync --user-data-dir=\"$HOME/browser\" --dump-dom \"file://$PWD/page.html\"") +
         (::geteuid() == 0 ? " --no-sandbox" : ""));
  const std::string title(core::between(page, "<title>", "</title>").value_or(""));
  EXPECT_EQ(json::parse(ok("printf %b " + core::shell_word(core::replace_all(title, "%", "\\x")))),
            json::array({200, "k4999", "k7", "k4999", subject, "budget 48", true, "start", 0}));
}

}  // namespace
}  // namespace regblame::test
