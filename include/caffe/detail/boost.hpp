// Chooses between the real Boost and the standard library for the smart pointers that Caffe's API is written in.
//
// Compilers without __has_include see the real one only if it was included before, or if TL_USE_BOOST is defined.
#ifndef CAFFE_DETAIL_BOOST_HPP_
#define CAFFE_DETAIL_BOOST_HPP_

#if !defined(TL_USE_BOOST) && defined(BOOST_CONFIG_HPP)
#define TL_USE_BOOST 1
#endif
#if !defined(TL_USE_BOOST) && defined(__has_include)
#if __has_include(<boost/smart_ptr/shared_ptr.hpp>)
#define TL_USE_BOOST 1
#endif
#endif
#ifndef TL_USE_BOOST
#define TL_USE_BOOST 0
#endif

#if TL_USE_BOOST
#include <boost/smart_ptr/make_shared.hpp>
#include <boost/smart_ptr/scoped_ptr.hpp>
#include <boost/smart_ptr/shared_ptr.hpp>
#else
#include <memory>

namespace boost {
using std::const_pointer_cast;
using std::dynamic_pointer_cast;
using std::make_shared;
using std::shared_ptr;
using std::static_pointer_cast;
using std::weak_ptr;
template <class T>
using scoped_ptr = std::unique_ptr<T>;
}  // namespace boost
#endif

#endif  // CAFFE_DETAIL_BOOST_HPP_
