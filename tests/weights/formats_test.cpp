#include "evact/weights/formats.h"

#include "evact/core/random.h"
#include "support/golden.h"

namespace evact::test {
namespace {

using ::testing::ElementsAre;
using namespace std::string_literals;
using Formats = InFolder;

std::vector<float> values(const Tensor& tensor) { return {tensor.values().begin(), tensor.values().end()}; }

std::string safetensors(const std::string& header, const std::string& data) {
  return std::string(1, static_cast<char>(header.size())) + std::string(7, '\0') + header + data;
}

TEST_F(Formats, BothPthContainersGiveTheReferencesTensors) {
  const nlohmann::json expected = golden("checkpoints/expected.json")["tensors"];
  for (const auto& [file, prefix] :
       {std::pair{"legacy.pth", ""}, {"zip.pth", ""}, {"module_prefix.pth", "module."}}) {
    fs::copy_file(golden_dir / "checkpoints" / file, "misnamed.safetensors",
                  fs::copy_options::overwrite_existing);
    const Weights tensors = read_tensor_file("misnamed.safetensors").tensors;
    fs::remove("misnamed.safetensors");
    ASSERT_EQ(tensors.size(), expected.size());
    for (const nlohmann::json& each : expected) {
      const Tensor& tensor = tensors.at(prefix + each["name"].get<std::string>());
      EXPECT_EQ(tensor.shape(), each["shape"].get<Shape>());
      EXPECT_EQ(values(tensor), each["values"].get<std::vector<float>>()) << each["name"];
    }
  }
}

TEST_F(Formats, ACallInAPickleIsNotMade) {
  const std::string legacy = bytes_of_file(golden_dir / "checkpoints/legacy.pth");
  const std::string command = "touch made";
  const std::string call = "cos\nsystem\nU"s + static_cast<char>(command.size()) + command + "\x85R";
  // In place of the second pickle, the protocol's version, which is a two-byte integer.
  write_file("file", std::string(legacy).replace(legacy.find("M\xE9\x03"), 3, call));
  EXPECT_EQ(read_tensor_file("file").tensors.size(), 13U);
  EXPECT_FALSE(fs::exists("made"));
}

TEST_F(Formats, LaterPickleProtocolsAreRead) {
  std::string bytes = bytes_of_file(golden_dir / "checkpoints/legacy.pth");
  const std::string frame = "\x95" + std::string(8, '\0');
  const std::string frozen_set_of_a_byte_array = "(\x96\1\0\0\0\0\0\0\0x\x91"s;
  bytes.replace(bytes.find("M\xE9\x03"), 3, frozen_set_of_a_byte_array).replace(1, 1, "\5" + frame);
  write_file("file", bytes);
  EXPECT_EQ(read_tensor_file("file").tensors.size(), 13U);
}

TEST_F(Formats, ADamagedFileGivesAnErrorOrTensorsButNoCrash) {
  write_safetensors("own",
                    {{{"a", random_tensor({2, 3}, 1)}, {"b", random_tensor({4}, 2)}}, {{"key", "value"}}});
  Random random(0);
  for (const fs::path& path :
       {golden_dir / "checkpoints/legacy.pth", golden_dir / "checkpoints/zip.pth", fs::path("own")}) {
    const std::string whole = bytes_of_file(path);
    const auto size = static_cast<int>(whole.size());
    int refused = 0;
    for (int trial = 0; trial < 200; ++trial) {
      std::string bytes = whole;
      bytes[random.below(size)] = static_cast<char>(random.bits());
      write_file("changed", bytes);
      try {
        read_tensor_file("changed");
      } catch (const Error&) {
        ++refused;
      }
      write_file("cut", whole.substr(0, random.below(size)));
      EXPECT_ERROR(read_tensor_file("cut"), "cut: cannot read weights");
    }
    EXPECT_GT(refused, 20);
  }
}

TEST_F(Formats, SafetensorsOfOtherTypesAreWidened) {
  write_file("file", safetensors(R"({"h":{"dtype":"F16","shape":[1],"data_offsets":[0,2]},)"
                                 R"("b":{"dtype":"BF16","shape":[],"data_offsets":[2,4]}})",
                                 "\x00\xC1\xC0\x3F"s));
  const Weights tensors = read_tensor_file("file").tensors;
  EXPECT_THAT(values(tensors.at("h")), ElementsAre(-2.5));
  EXPECT_THAT(values(tensors.at("b")), ElementsAre(1.5));
}

TEST_F(Formats, AHugeShapeIsRefusedBeforeAnythingIsAllocated) {
  write_file("file",
             safetensors(R"({"a":{"dtype":"F32","shape":[1000000,1000000],"data_offsets":[0,4]}})", "abcd"));
  EXPECT_ERROR(read_tensor_file("file"), "limit");
}

TEST_F(Formats, NpyKeepsItsValuesInEitherOrder) {
  const Tensor tensor = random_tensor({2, 3}, 1);
  write_npy("a.npy", tensor);
  EXPECT_EQ(largest_difference(read_npy("a.npy"), tensor), 0);

  std::string bytes = bytes_of_file("a.npy");
  write_file("f.npy", bytes.replace(bytes.find("False,"), 6, "True, "));
  const auto v = values(tensor);
  EXPECT_THAT(values(read_npy("f.npy")), ElementsAre(v[0], v[2], v[4], v[1], v[3], v[5]));
  write_file("cut.npy", bytes.substr(0, bytes.size() - 1));
  EXPECT_ERROR(read_npy("cut.npy"), "outside its data");
}

}  // namespace
}  // namespace evact::test
