#pragma once

#include <google/protobuf/text_format.h>

#include <stdexcept>
#include <string>

#include "regatta/v1/agent.pb.h"

namespace regatta {

template <typename Message>
Message FromText(const std::string& text) {
  Message message;
  if (!google::protobuf::TextFormat::ParseFromString(text, &message)) throw std::invalid_argument(text);
  return message;
}

// An online Linux agent with a CPU, and two workloads that between them have every kind of parameter.
inline v1::Agent ExampleAgent(const std::string& name) {
  auto agent = FromText<v1::Agent>(R"pb(
    online: true
    labels { key: "os" value: "linux" }
    runtimes {
      devices: "cpu"
      workloads {
        name: "gemm"
        parameters { name: "n" type: TYPE_INTEGER default_value: "768" minimum: 1 maximum: 65536 }
        parameters {
          name: "dtype"
          type: TYPE_CHOICE
          default_value: "fp32"
          choices: [ "fp32", "bf16" ]
        }
        parameters { name: "threads" type: TYPE_INTEGER minimum: 1 }
      }
      workloads {
        name: "mnist-train"
        parameters { name: "data" type: TYPE_PATH default_value: "synthetic" choices: "synthetic" }
        parameters { name: "lr" type: TYPE_NUMBER }
        metrics { name: "val_accuracy" unit: "fraction" per_epoch: true needs: "data" }
      }
    })pb");
  agent.set_id(name);
  agent.set_name(name);
  (*agent.mutable_labels())["name"] = name;
  return agent;
}

}  // namespace regatta
