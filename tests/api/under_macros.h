/* Includes HEADER after the macros of <windows.h> and Qt that most often break other people's headers. */
#ifdef __cplusplus
/* These come first, since libstdc++ would undefine min and max. */
#include <complex>
#include <memory>
#include <vector>
#endif

#define min(a, b) !broken
#define max(a, b) !broken
#define ERROR !broken
#define UNICODE
#define IN
#define OUT
#define OPTIONAL
#define DELETE !broken
#define interface !broken
#define near
#define far
#define small !broken
#define slots
#define signals !broken
#define emit
#define foreach !broken
#define forever !broken

#include HEADER

#ifdef TENSORLING_TENSORLING_HPP_
template class tensorling::View<const float>;
inline void UseTemplates(tensorling::Session& session) {
  session.set_input("x", tensorling::Tensor({2}, std::vector<float>(2)));
  session.input<int8_t>(0)[0] = session.output<int8_t>(std::string("y"))[0];
}
#endif
