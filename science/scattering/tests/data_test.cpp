#include <random>

#include "scattering/tests/cases.hpp"
#include "unit/api/support.hpp"

namespace surefoot::scattering {
namespace {

using Column = std::vector<double>;

Data data_in(std::string_view text, const ReadOptions& options = {}) {
  return parse_data("f", text, options);
}

std::string notes_on(std::string_view text, const ReadOptions& options = {}) {
  std::string all;
  for (const std::string& note : data_in(text, options).notes) all += note + "\n";
  return all;
}

TEST(Reading, EveryUsualDialectGivesTheSameNumbers) {
  for (const std::string_view text : {
           "0.01 1200.5 2\n0.25 -3 0.5",
           "\uFEFF0.01\t1200.5\t2\r\n0.25\t-3\t0.5\r\n\x1A",
           "q,I,dI\r0.01, 1200.5, 2,\r\r0.25, -3, .5,\r",
           "sep=;\nq;I;dI\n0,01;1200,5;2\n;;\n0,25;-3;0,5\n",
           "0,01 1200,5 2\n0,25 -3 5,0E-1\n",
           "\"0,01\",\"1200,5\",2\n\"0,25\",-3,\"0,5\"\n",
           "0.01,\"1,200.5\",2\n0.25,\u22123,0.5\n",
           "0,01;1.200,5;2\n0,25;-3;0,5\n",
           ",,,\n,q,I,dI\n,0.01,1200.5,2\n,0.25,-3,0.5\n",
           "Run 12, 25 \260C\n6.0 1.3\nq I dI\n2\n1.0D-2 +1.2005e+03 2. # a\n%\n.25 -3 .5\nEND",
           "err(I) | Q [1/A] | I(Q) [1/cm]\n2 | 0.01 | 1200.5\n0.5 | 0.25 | -3\n",
           "# q I dI\n# 1/nm 1/cm 1/cm\n0.1 1200.5 2\n2.5 -3 0.5\n",
           "0.01\t\t1200.5\t2\t0\n0.25\t\t-3\t\t0.5\t0\n",
       }) {
    SCOPED_TRACE(text);
    const Data data = data_in(text);
    EXPECT_EQ(data.points.q, (Column{0.01, 0.25}));
    EXPECT_EQ(data.intensity, (Column{1200.5, -3}));
    EXPECT_EQ(data.error, (Column{2, 0.5}));
    EXPECT_TRUE(data.points.dq.empty());
  }
}

TEST(Reading, Utf16IsText) {
  std::string little = "\xFF\xFE";
  std::string big = "\xFE\xFF";
  for (const char letter : std::string("\xC5\r\n0,5\t7\r\n")) {
    little += {letter, 0};
    big += {0, letter};
  }
  EXPECT_EQ(data_in(little).intensity, Column{7});
  EXPECT_EQ(data_in(big).points.q, Column{0.5});
}

TEST(Reading, TheLayoutTellsDecimalCommasFromSeparators) {
  EXPECT_EQ(data_in("q\n0,01\n0,2\n1\n", {Layout::q}).points.q, (Column{0.01, 0.2, 1}));
  EXPECT_EQ(data_in("0,1\n-1,2\n", {Layout::qxy}).points.qy, (Column{1, 2}));
  EXPECT_REFUSED(data_in("0,01\n0,02\n", {Layout::qxy}), "ambiguous");
  EXPECT_REFUSED(data_in("0.01,5\n0.02,4\n", {Layout::q}), "it has 2 columns, but should have one");
}

TEST(Reading, AnEmptyColumnKeepsItsPlace) {
  for (const char* text :
       {"0.1,5,,0.01\n", "q\tI\tdI\tdq\n0.1\t5\t\t0.01\n", "q I dq\n0.1 5 0.01\n"}) {
    EXPECT_EQ(data_in(text).points.dq, Column{0.01}) << text;
    EXPECT_TRUE(data_in(text).error.empty()) << text;
  }
}

TEST(Reading, WhatIsAmbiguousOrDamagedNamesItsLine) {
  EXPECT_REFUSED(data_in(""), "no rows of numbers");
  EXPECT_REFUSED(data_in(std::string("PK\3\4\0\0", 6)), "binary");
  EXPECT_REFUSED(data_in("0,01,5,2\n0,02,4,1\n"), "f:1: '0,01,5,2' is ambiguous");
  EXPECT_REFUSED(data_in("0,1,5,2\n0,2,4,1\n"), "ambiguous");
  EXPECT_REFUSED(data_in("1;1,234\n2;1,100\n"), "decimals or thousands");
  EXPECT_REFUSED(data_in("0.1;5.5\n0.2;4,5\n"), "f:2: '4,5' does not have the decimal mark");
  EXPECT_REFUSED(data_in("0.1 5 1\n0.2 4\n0.3 3 1\n"), "f:2: '0.2 4' has 2 columns");
  EXPECT_REFUSED(data_in("0.1 5\n0.2 4 1\n0.3 3 1\n"), "f:1: '0.1 5' has 2 columns");
  EXPECT_REFUSED(data_in("0.1 5 1\n0.2 4 1\n0.3 3"), "f:3:");
  EXPECT_REFUSED(data_in("0.1 5x 1\n0.2 4 1\n"), "f:1: '5x' is not a number");
  EXPECT_REFUSED(data_in("0.1 5 1\n0.2 4 1\n0.3 x y\n"), "f:3: '0.3 x y' is not a row");
  EXPECT_REFUSED(data_in("0.1 5\n0.2 #DIV/0!\n"), "f:2: '#DIV/0!' is not a number");
  EXPECT_REFUSED(data_in("0.1 5\nO.2 4\n0.3 3\n0.4 2\n"), "f:2: 'O.2 4' lies between rows");
  EXPECT_REFUSED(data_in("0.1 5\n0.2 4\nq I\n0.1 3\n"), "f:3: 'q I' lies between rows");
  EXPECT_REFUSED(data_in("0.1 5\n0.2 nan\n"), "f:2: I is not a finite number");
  EXPECT_REFUSED(data_in("0.1 5 1\n0.2 4 0\n"), "f:2: dI must be above 0");
  EXPECT_REFUSED(data_in("q,I,dI\n#REF!,5,1\n0.2,4,1\n"), "f:2: '#REF!,5,1' is not a row");
  EXPECT_REFUSED(data_in("0.1\n#VALUE!\n0.3\n", {Layout::q}), "f:2: '#VALUE!' lies between");
  EXPECT_REFUSED(data_in("q,I,note\n0.1,5,ok\n"), "--columns");
  EXPECT_REFUSED(data_in("-0.1 5\n"), "q is negative");
  EXPECT_REFUSED(data_in("0.1 2 3 4 5 6\n"), "it has 6 columns");
  EXPECT_REFUSED(data_in(",q,I\n0,0.1,5\n1,0.2,4\n"), "choose with --columns");
  EXPECT_REFUSED(data_in("0.1 5\n0.2 \x1B[2J\n"), "\\x1b[2J");
}

TEST(Reading, WhatIsLeftOutIsNoted) {
  EXPECT_EQ(notes_on("title\nq I\n0.1 5\n"), "");
  EXPECT_HOLDS(notes_on("O.1 5\n0.2 4\n"), "line 1 is taken as part of the header");
  for (const char* first : {"about 0.1", "#DIV/0!", "\uFF10.\uFF11"}) {
    EXPECT_HOLDS(notes_on("q\n" + std::string(first) + "\n0.2\n", {Layout::q}), "line 2 is taken");
  }
  EXPECT_HOLDS(notes_on("0.1 5\ntotal 5\n"), "from line 2 on is not read");
  EXPECT_HOLDS(notes_on("q (nm^-1), I\n1,5.5\n"), "converted");
  const char* const text = "0.1 5 1\n0.2 nan 1\n0.3 3 0\n0.4 2 1\n0.5 1 1\n";
  const ReadOptions options{.q_max = 0.4, .drop_invalid = true};
  EXPECT_EQ(data_in(text, options).intensity, (Column{5, 2}));
  EXPECT_EQ(notes_on(text, options),
            "1 of 5 rows left out as outside the range of q\n2 of 5 rows left out as invalid: line "
            "2, 3\n");
  EXPECT_EQ(data_in(text, {Layout::resolution}).points.q.size(), 5);
}

TEST(Reading, AStatedUnitCountsFarUpInAHeader) {
  const char* const text = "# q in nm^-1\n# sample: SDS\n# cell: quartz\n# mask: none\n1 5\n2 4\n";
  EXPECT_EQ(data_in(text).points.q, (Column{0.1, 0.2}));
  EXPECT_HOLDS(notes_on(text), "the file gives q in 1/nm");
  EXPECT_EQ(notes_on(text, {.unit = QUnit::per_angstrom}), "");
}

TEST(Reading, OptionsSettleWhatAFileLeavesOpen) {
  const Data chosen = data_in("name,n,I,q,dq\nsds,1,5,1.0,0.5\n",
                              {.columns = {4, 3, 0, 5}, .unit = QUnit::per_nanometre});
  EXPECT_EQ(chosen.points.q, Column{0.1});
  EXPECT_EQ(chosen.points.dq, Column{0.05});
  EXPECT_TRUE(chosen.error.empty());
  EXPECT_EQ(data_in("6 1.3\nq I\n0.1 5\n", {.skip_lines = 1}).intensity, Column{5});
  EXPECT_REFUSED(data_in("0.1 5\n", {.columns = {1, 3}}), "missing or empty");
}

TEST(Reading, NoDamageLosesARowInSilence) {
  const std::string sound = "q I dI\n0.11 15.5 1.5\n0.12 14.5 1.5\n0.13 13.5 1.5\n0.14 12.5 1.5\n";
  const std::string_view letters = "x,;. \t\n-e\"0|\xFF";
  std::mt19937 random(4);
  int accepted = 0;
  for (int trial = 0; trial < 4000; ++trial) {
    std::string text = sound;
    for (int i = 0; i <= trial % 2; ++i)
      text[random() % text.size()] = letters[random() % letters.size()];
    try {
      const Data data = data_in(text);
      ASSERT_TRUE(data.points.q.size() == 4 || !data.notes.empty()) << text;
      ++accepted;
    } catch (const Error& error) {
      ASSERT_EQ(error.fault(), Fault::caller) << text;
    }
  }
  EXPECT_GT(accepted, 100);
}

}  // namespace
}  // namespace surefoot::scattering
