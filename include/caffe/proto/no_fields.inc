// For a reading of fields.inc that wants only the messages and their enums.
#define TL_ENUM_OF(message, name)
#define TL_NUMBER(type, name, number, fallback)
#define TL_NUMBERS(type, name, number)
#define TL_STRING(name, number)
#define TL_STRING_OR(name, number, fallback)
#define TL_STRINGS(name, number)
#define TL_MESSAGE(type, name, number)
#define TL_MESSAGES(type, name, number)
