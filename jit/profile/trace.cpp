// Chrome's Trace Event Format, with a track for each device.
#include <cerrno>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "jit/profile/profile.h"

namespace brazen {
namespace {

using Json = nlohmann::json;
using Microseconds = std::chrono::duration<double, std::micro>;

// A file's name need not be UTF-8.
std::string text_of(const Json& value) {
  return value.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

Json name_event(const char* kind, int track, const std::string& name) {
  return {{"ph", "M"}, {"name", kind}, {"pid", 1}, {"tid", track}, {"args", {{"name", name}}}};
}

Json timeless_event(const KernelProfile& kernel) {
  return {{"ph", "X"},
          {"name", kernel.name},
          {"cat", kernel.schedule},
          {"pid", 1},
          {"tid", kernel.device.code()},
          {"args",
           {{"ops", kernel.ops},
            {"lines", kernel.lines},
            {"bytes_read", kernel.bytes_read()},
            {"bytes_written", kernel.bytes_written()}}}};
}

// One event at a time, since the whole document would take a hundred times the timeline's memory.
void write(const Profile& profile, std::ostream& file) {
  file << "{\"traceEvents\": [\n" << text_of(name_event("process_name", 0, "brazen"));
  std::vector<Json> events;
  std::set<int> tracks;
  std::int64_t left_out = -std::ssize(profile.timeline);
  for (const KernelProfile& kernel : profile.kernels) {
    events.push_back(timeless_event(kernel));
    left_out += kernel.count;
    if (!tracks.insert(kernel.device.code()).second) continue;
    file << ",\n"
         << text_of(name_event("thread_name", kernel.device.code(), to_string(kernel.device)));
  }
  for (const TimedRun& run : profile.timeline) {
    Json& event = events.at(run.kernel);
    event["ts"] = Microseconds(run.start).count();
    event["dur"] = Microseconds(run.duration).count();
    file << ",\n" << text_of(event);
  }
  file << "\n], \"otherData\": " << text_of({{"runs_left_out", left_out}}) << "}\n";
}

}  // namespace

void write_chrome_trace(const Profile& profile, const std::filesystem::path& path) {
  std::ofstream file(path);
  if (file) {
    write(profile, file);
    file.close();
  }
  if (!file) {
    throw std::filesystem::filesystem_error("cannot write the trace", path,
                                            {errno, std::generic_category()});
  }
}

}  // namespace brazen
