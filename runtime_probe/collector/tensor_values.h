#pragma once

// Logs what the program computes in its warm-up steps, if the launcher asked for that. Each
// function takes the address of an at::Tensor, and waits for the GPU.
namespace trainlint::probe {

void note_loss(const void* tensor);
/// Does nothing in a program whose steps train.
void note_output(const void* tensor);

}  // namespace trainlint::probe
