#pragma once

#include "analyzer/analysis/models/context.h"

namespace trainlint::analysis {

inline constexpr std::string_view kLoaderClass = "torch::data::DataLoaderBase";
/// The field of a dataset that lists its transforms, if it has any.
inline constexpr std::string_view kTransformed = "(transformed)";

/// `make_data_loader`: a sequence of batches, which are on the device that the dataset's `get`
/// leaves its examples on.
Value make_data_loader(Context& context, const Call& call);

/// One of the datasets that LibTorch brings; nothing for any other class.
Modelled make_library_dataset(Context& context, std::string_view class_name);

/// A dataset's `map`.
Value add_transform(Context& context, const Call& call);

/// `torch::data::Example`.
Value make_example(Context& context, const Value& data, const Value& target);

}  // namespace trainlint::analysis
