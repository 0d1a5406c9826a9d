PHRASES = {"en": "Hello, {}!", "zh": "{}，你好！"}


def greeting(language, name):
    return PHRASES[language].format(name)
