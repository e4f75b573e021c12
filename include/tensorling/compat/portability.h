// What the stand-in headers need and Visual Studio 2013 spells differently.
#ifndef TENSORLING_COMPAT_PORTABILITY_H_
#define TENSORLING_COMPAT_PORTABILITY_H_

#ifdef _MSC_VER
#define TL_NORETURN __declspec(noreturn)
#else
#define TL_NORETURN __attribute__((noreturn))
#endif

#if defined(_MSC_VER) && _MSC_VER < 1900
#define TL_NOEXCEPT throw()
#define TL_CONSTEXPR
#else
#define TL_NOEXCEPT noexcept
#define TL_CONSTEXPR constexpr
#endif

#if __cplusplus >= 201703L || (defined(_MSVC_LANG) && _MSVC_LANG >= 201703L)
#define TL_CXX17 1
#endif

#endif
