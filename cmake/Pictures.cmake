# The picture libraries. Their own build files cannot all be nested in another project, and build far more than we use.

tensorling_add_third_party(tensorling_zlib ${ZLIB_SOURCE_DIR}
  adler32.c compress.c crc32.c deflate.c inffast.c inflate.c inftrees.c trees.c zutil.c)
target_compile_definitions(tensorling_zlib PUBLIC ZLIB_CONST)

tensorling_add_third_party(tensorling_spng ${SPNG_SOURCE_DIR} spng.c)
target_compile_definitions(tensorling_spng PUBLIC SPNG_STATIC)
target_link_libraries(tensorling_spng PRIVATE tensorling_zlib)

# Without the assembly routines, which would need NASM.
tensorling_add_third_party(tensorling_jpeg ${JPEG_SOURCE_DIR}
  jaricom.c jcomapi.c jdapimin.c jdapistd.c jdarith.c jdatasrc.c jdcoefct.c jdcolor.c jddctmgr.c jdhuff.c jdinput.c
  jdmainct.c jdmarker.c jdmaster.c jdmerge.c jdphuff.c jdpostct.c jdsample.c jerror.c jidctflt.c jidctfst.c jidctint.c
  jidctred.c jmemmgr.c jmemnobs.c jquant1.c jquant2.c jsimd_none.c jutils.c
  jcapimin.c jcapistd.c jccoefct.c jccolor.c jcdctmgr.c jchuff.c jcinit.c jcmainct.c jcmarker.c jcmaster.c jcparam.c
  jcphuff.c jcprepct.c jcsample.c jdatadst.c jfdctflt.c jfdctfst.c jfdctint.c)
target_compile_definitions(tensorling_jpeg PRIVATE NO_GETENV NO_PUTENV)
target_include_directories(tensorling_jpeg SYSTEM PUBLIC ${PROJECT_BINARY_DIR}/jpeg)
block()
  set(VERSION 2.1.5)
  set(LIBJPEG_TURBO_VERSION_NUMBER 2001005)
  set(COPYRIGHT_YEAR 1991-2023)
  set(JPEG_LIB_VERSION 62)
  set(BITS_IN_JSAMPLE 8)
  set(D_ARITH_CODING_SUPPORTED ON)
  set(MEM_SRCDST_SUPPORTED ON)
  set(INLINE __inline)
  set(SIZE_T ${CMAKE_SIZEOF_VOID_P})
  foreach(header jconfig.h jconfigint.h jversion.h)
    configure_file(${JPEG_SOURCE_DIR}/${header}.in ${PROJECT_BINARY_DIR}/jpeg/${header})
  endforeach()
endblock()
