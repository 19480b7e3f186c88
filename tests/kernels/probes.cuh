#pragma once
#define PROBES(X)
