#pragma once
// How a command speaks, and how it ends.

namespace regblame::output {

enum class Format { text, json, csv, markdown, sarif };

/// The exit statuses.
enum Exit { fine = 0, broken = 1, cannot_tell = 2 };

}  // namespace regblame::output
