#include "runner/datasets/image.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <csetjmp>
#include <cstdio>

// These need <cstdio> before them.
#include <jerror.h>
#include <jpeglib.h>
#include <png.h>

#include "runner/datasets/exif.h"
#include "runner/files/file.h"
#include "runner/harness/failure.h"

namespace regatta::runner {
namespace {

constexpr double kMostPixels = 200e6;

// libjpeg reports an error through a callback that must not return, so errors leave by longjmp.
class JpegDecoder {
 public:
  JpegDecoder() {
    decoder_.err = jpeg_std_error(&errors_);
    decoder_.client_data = this;
    errors_.error_exit = Abort;
    // libjpeg fills damaged data with grey and only warns, so such warnings are treated as errors. Others are
    // harmless.
    errors_.emit_message = [](j_common_ptr common, int level) {
      const int code = common->err->msg_code;
      if (level < 0 && (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE))
        Abort(common);
    };
    jpeg_create_decompress(&decoder_);
  }
  JpegDecoder(const JpegDecoder&) = delete;
  ~JpegDecoder() { jpeg_destroy_decompress(&decoder_); }

  Image Decode(const std::string& bytes, const std::string& name) {
    // NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp): an exception cannot pass through C.
    if (setjmp(escape_) != 0) throw Failure(kBadInput, name, " is a damaged JPEG file: ", message_.data());
    jpeg_mem_src(&decoder_, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
    jpeg_save_markers(&decoder_, JPEG_APP0 + 1, 0xffff);
    jpeg_read_header(&decoder_, TRUE);
    if (1.0 * decoder_.image_width * decoder_.image_height > kMostPixels)
      throw Failure(kBadInput, name, " has over 200 megapixels");
    const bool cmyk = decoder_.num_components == 4;
    decoder_.out_color_space = cmyk ? JCS_CMYK : JCS_RGB;
    jpeg_start_decompress(&decoder_);
    image_ = Image(static_cast<int>(decoder_.output_width), static_cast<int>(decoder_.output_height));
    inks_.resize(std::size_t{4} * image_.width);
    for (std::size_t y = 0; y < decoder_.output_height; ++y) {
      std::uint8_t* rgb = &image_.rgb[3 * y * image_.width];
      std::uint8_t* row = cmyk ? inks_.data() : rgb;
      jpeg_read_scanlines(&decoder_, &row, 1);
      // CMYK is stored inverted, as Adobe does it.
      for (int i = 0; cmyk && i < 3 * image_.width; ++i)
        rgb[i] = row[(i / 3 * 4) + (i % 3)] * row[(i / 3 * 4) + 3] / 255;
    }
    for (const auto* marker = decoder_.marker_list; marker != nullptr; marker = marker->next) {
      constexpr std::string_view kExif("Exif\0\0", 6);
      const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
      if (data.starts_with(kExif)) return TurnUpright(std::move(image_), data.substr(kExif.size()));
    }
    return std::move(image_);
  }

 private:
  [[noreturn]] static void Abort(j_common_ptr common) {
    auto& self = *static_cast<JpegDecoder*>(common->client_data);
    common->err->format_message(common, self.message_.data());
    std::longjmp(self.escape_, 1);  // NOLINT(modernize-avoid-setjmp-longjmp)
  }

  jpeg_decompress_struct decoder_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf escape_{};
  std::array<char, JMSG_LENGTH_MAX> message_{};
  Image image_;
  std::vector<std::uint8_t> inks_;
};

Image DecodePng(const std::string& bytes, const std::string& name) {
  png_image png{.version = PNG_IMAGE_VERSION};
  if (png_image_begin_read_from_memory(&png, bytes.data(), bytes.size()) != 0) {
    if (1.0 * png.width * png.height > kMostPixels) {
      png_image_free(&png);
      throw Failure(kBadInput, name, " has over 200 megapixels");
    }
    png.format = PNG_FORMAT_RGB;
    png.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
    Image image(static_cast<int>(png.width), static_cast<int>(png.height));
    if (png_image_finish_read(&png, nullptr, image.rgb.data(), 0, nullptr) != 0) return image;
  }
  throw Failure(kBadInput, name, " is a damaged PNG file: ", png.message);
}

// The source pixels that make one pixel of the canvas, along one axis.
struct Taps {
  int target = 0;
  int first = 0;
  std::vector<float> weights;
};

std::vector<Taps> Filter(int source_size, double start, double length, int canvas_size) {
  const double step = source_size / length;
  const double reach = std::max(step, 1.0);
  std::vector<Taps> filter;
  const auto end = static_cast<int>(std::min<double>(std::round(start + length), canvas_size));
  for (auto target = static_cast<int>(std::max(std::round(start), 0.0)); target < end; ++target) {
    const double centre = std::clamp(((target + 0.5 - start) * step) - 0.5, 0.0, source_size - 1.0);
    Taps& taps =
        filter.emplace_back(Taps{target, std::max(static_cast<int>(std::floor(centre - reach)) + 1, 0)});
    float sum = 0;
    for (int i = taps.first; i < source_size && i < centre + reach; ++i) {
      sum += taps.weights.emplace_back(static_cast<float>(1 - (std::abs(i - centre) / reach)));
    }
    for (float& weight : taps.weights) weight /= sum;
  }
  return filter;
}

}  // namespace

Image ReadImage(const std::filesystem::path& file) {
  const std::string bytes = ReadBytes(file);
  if (bytes.starts_with("\xff\xd8")) return JpegDecoder().Decode(bytes, file.string());
  if (bytes.starts_with("\x89PNG")) return DecodePng(bytes, file.string());
  throw Failure(kBadInput, file.string(), bytes.empty() ? " is empty" : " is neither a JPEG nor a PNG file");
}

void Draw(const Image& image, const Placement& placement, Image& canvas) {
  const std::vector<Taps> columns = Filter(image.width, placement.x, placement.width, canvas.width);
  if (columns.empty()) return;
  const std::size_t left = std::size_t{3} * columns.front().first;
  std::vector<float> line((3 * (columns.back().first + columns.back().weights.size())) - left);
  for (const Taps& row : Filter(image.height, placement.y, placement.height, canvas.height)) {
    std::ranges::fill(line, 0.0F);
    for (std::size_t y = row.first; const float weight : row.weights) {
      const std::uint8_t* source = &image.rgb[(3 * y++ * image.width) + left];
      for (float& value : line) value += weight * static_cast<float>(*source++);
    }
    for (const Taps& column : columns) {
      std::array<float, 3> sum = {0.5F, 0.5F, 0.5F};  // So that truncating rounds.
      for (const float* source = &line[(std::size_t{3} * column.first) - left];
           const float weight : column.weights) {
        for (float& channel : sum) channel += weight * *source++;
      }
      std::ranges::copy(sum, &canvas.rgb[std::size_t{3} * ((row.target * canvas.width) + column.target)]);
    }
  }
}

void Mirror(Image& image) {
  const std::ptrdiff_t stride = std::ptrdiff_t{3} * image.width;
  for (auto row = image.rgb.begin(); row != image.rgb.end(); row += stride) {
    for (std::ptrdiff_t x = 0; x + 3 <= stride / 2; x += 3)
      std::swap_ranges(row + x, row + x + 3, row + stride - x - 3);
  }
}

}  // namespace regatta::runner
