#include "ops/checkpoint/foreign_files.h"

#include <string>

namespace brazen::checkpoints {
namespace {

using namespace std::string_view_literals;

bool is_pickle(std::string_view start, const std::filesystem::path& path) {
  const bool has_protocol =
      start.size() > 2 && start[0] == '\x80' && start[1] >= 2 && start[1] <= 5;
  const bool is_text = !start.empty() && "(]}c"sv.contains(start[0]);  // protocols 0 and 1
  return has_protocol || (is_text && path.extension() == ".pkl");
}

[[noreturn]] void refuse_pickle(const std::filesystem::path& path, std::string_view writer,
                                std::string_view module, const std::string& reading) {
  std::filesystem::path converted = path;
  converted.replace_extension(path.extension() == ".safetensors" ? ".new.safetensors"
                                                                 : ".safetensors");
  refuse(
      path,
      "it is a pickle, as {} writes, and loading one can run code. If you trust it, convert it:\n"
      "    import brazen, {}\n"
      "    state = {}\n"
      "    brazen.save(state, {:?})",
      writer, module, reading, converted.string());
}

void refuse_if_pickle(std::string_view start, const std::filesystem::path& path) {
  // PyTorch's archives have this first member. Its older files begin with this number, and it
  // reads those only without its own restrictions.
  const bool is_archive = start.starts_with("PK\3\4") && start.contains("/data.pkl");
  if (is_archive || start.substr(0, 32).contains("\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19")) {
    refuse_pickle(path, "PyTorch", "torch",
                  fmt::format("torch.load({:?}, map_location=\"cpu\", weights_only={})",
                              path.string(), is_archive ? "True" : "False"));
  }
  if (is_pickle(start, path)) {
    refuse_pickle(path, "Jittor", "pickle",
                  fmt::format("pickle.load(open({:?}, \"rb\"))", path.string()));
  }
}

}  // namespace

void refuse_foreign(const InputFile& file, std::string_view reason) {
  const std::filesystem::path& path = file.path();
  const std::string start = file.read_text(0, 512);
  if (start.empty()) refuse(path, "the file is empty");
  refuse_if_pickle(start, path);
  if (start.starts_with("version https://git-lfs"))
    refuse(path, "it is a Git LFS pointer, not the file itself; run `git lfs pull` in its folder");
  if (start.starts_with("\x93NUMPY") || (start.starts_with("PK\3\4") && start.contains(".npy")))
    refuse(path, "it is in NumPy's format, which only Python's brazen.load reads");
  if (start.starts_with("PK\3\4") || start.starts_with("\x1f\x8b"))
    refuse(path, "it is a zip or gzip archive; unpack it first");
  if (start.starts_with('<')) refuse(path, "it looks like a web page; download the file itself");
  refuse(path, "{}", reason);
}

}  // namespace brazen::checkpoints
