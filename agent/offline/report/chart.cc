#include "offline/report/chart.h"

#include "offline/print/words.h"
#include "offline/report/layout.h"

namespace throttlewatch {
namespace {

constexpr size_t kChartBins = 180;
// Of a longer silence, only this many empty columns are drawn.
constexpr int64_t kLongestSilence = 60;

struct PlotStyle {
  std::string_view title;
  std::string_view css_class;
  double (*height)(const Bin&);
  std::string (*words)(double);
};

double ShareOfBin(const Bin& bin) { return bin.all > 0 ? std::min(1.0, bin.some / bin.all) : 0; }

constexpr auto kPlotStyles = std::to_array<PlotStyle>({
    {"Requests, with the refused in red", "load", [](const Bin& bin) { return bin.all; }, Amount},
    {"429 ratio", "refused", ShareOfBin, Percent},
    {"Hit ratio", "load", ShareOfBin, Percent},
    {"Depth", "load", [](const Bin& bin) { return bin.peak; }, Amount},
});

}  // namespace

// The drawing stretches to any width, so its labels are HTML, which does not.
std::string Chart(const Series& series, Plot plot, const Coverage& coverage, Time mark) {
  const Series shown = series.Coarser(kChartBins);
  const std::vector<Bin>& bins = shown.bins();
  if (bins.empty()) return "";
  const PlotStyle& style = kPlotStyles[static_cast<size_t>(plot)];
  const Duration step = shown.step();
  double most = 0;
  for (const Bin& bin : bins) most = std::max(most, style.height(bin));

  std::string shapes;
  std::string marker;
  int64_t x = 0;
  bool shortened = false;
  const auto bar = [&](std::string_view css_class, double value, const std::string& tip) {
    if (value <= 0) return;
    const double height = std::max(1.5, 100 * value / most);
    shapes += Say(R"(<rect class="{}" x="{}" y="{:.1f}" width=".86" height="{:.1f}">)"
                  "<title>{}</title></rect>",
                  css_class, x, 100 - height, height, tip);
  };
  for (size_t i = 0; i < bins.size(); ++i, ++x) {
    const Bin& bin = bins[i];
    const int64_t silence = i == 0 ? 0 : (bin.start - bins[i - 1].start) / step - 1;
    shortened = shortened || silence > kLongestSilence;
    x += std::min(silence, kLongestSilence);
    std::string tip = Tick(bin.start, step, coverage) + ": " + style.words(style.height(bin));
    if (plot == Plot::kRequests) tip += Say(", {} refused", Amount(bin.some));
    bar(style.css_class, style.height(bin), tip);
    if (plot == Plot::kRequests) bar("refused", std::min(bin.some, bin.all), tip);
    if (mark >= bin.start && mark < bin.start + step) {
      marker = Say(R"(<path class="mark" d="M{:.2f} 0v100"/>)",
                   Real(x) + Seconds(mark - bin.start) / Seconds(step));
    }
  }
  return Say(
      R"(<figure><figcaption><span>{0}</span><span>highest {1}</span></figcaption>)"
      R"(<svg role="img" aria-label="{0}" viewBox="0 0 {2} 100" preserveAspectRatio="none">{3}{4})"
      "</svg><p><span>{5}</span><span>{6} a bar{7}</span><span>{8}</span></p></figure>\n",
      style.title, style.words(most), x, shapes, marker, Tick(bins.front().start, step, coverage),
      Span(Seconds(step)), shortened ? ", long silences shortened" : "",
      Tick(bins.back().start + step, step, coverage));
}

}  // namespace throttlewatch
