#include "runner/entry.h"

int main(int argc, char** argv) { return RegattaRunnerMain(argc, argv, nullptr); }
