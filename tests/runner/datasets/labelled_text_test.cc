#include "runner/datasets/labelled_text.h"
#include "tests/support/refusal.h"
#include "tests/support/scratch.h"

namespace regatta::runner {
namespace {

using testing::ElementsAre;
using testing::Pair;

std::vector<std::pair<std::string, std::string>> Read(const std::string& bytes) {
  std::vector<std::pair<std::string, std::string>> rows;
  for (const LabelledText& row : ReadLabelledText(Scratch().Write("train.tsv", bytes)))
    rows.emplace_back(row.text, row.label);
  return rows;
}

TEST(LabelledText, ReadsTheSameHoweverItWasSaved) {
  for (const char* bytes : {
           "\"so\" good, really\t1\nmüde; bad\t0",
           "\xef\xbb\xbfSentence\tLabel\r\n\"\"\"so\"\" good, really\"\t1\r\n\r\nmüde; bad\t0\r\n\t\r\n",
           "\"\"\"so\"\" good, really\",1.0\nmüde; bad, 0e+00\n",
           "sep=;\nReviews of 2024\nid;LABEL;text\n7;1;\"\"\"so\"\" good, really\"\n8;0;\"müde; bad\"\n",
           "1\t\"so\" good, really\n0\tmüde; bad\n",
       }) {
    EXPECT_THAT(Read(bytes), ElementsAre(Pair("\"so\" good, really", "1"), Pair("müde; bad", "0"))) << bytes;
  }
}

TEST(LabelledText, NamesTheLineOfAMalformedRow) {
  EXPECT_REFUSED(Read("good\t1\n\nno label\nbad\t0\n"), "train.tsv:3: expected a text and a label");
  EXPECT_REFUSED(Read("text,label\n\"two\nlines\",1\nwell, well,0\n"), "train.tsv:4: it has 3 fields");
  EXPECT_REFUSED(Read("good\t1\nbad\to\nfine\t1\n"), "train.tsv:2: the label 'o' is not a whole number");
  EXPECT_REFUSED(Read("good\t1\nfine\t1\nTotal\t2\n"), "train.tsv:3: this looks like a spreadsheet's total");
  EXPECT_REFUSED(Read("good\t1\nm\xfc\t0\n"), "train.tsv:2: this is not UTF-8");
}

TEST(LabelledText, KeepsTheMeaningThatACheckpointGaveItsLabels) {
  const Scratch folder;
  folder.Write("Train.CSV", "good,Positive\nbad,negative\n");
  folder.Write("dev.tsv", "fine\tPOSITIVE\n");
  EXPECT_EQ(OpenTextFolder(folder.path(), {"POSITIVE", "NEGATIVE"}).classes.at("positive"), 0);
  EXPECT_EQ(OpenTextFolder(folder.path(), {}).classes.at("positive"), 1);
  folder.Write("dev.tsv", "fine\tneutral\n");
  EXPECT_REFUSED(OpenTextFolder(folder.path(), {}),
                 "dev.tsv:1: the label 'neutral' is not in the training data");
}

}  // namespace
}  // namespace regatta::runner
