PHRASES = {"en": "Hello, {}!", "zh": "{}，你好！"}


def greeting(language: str, name: str) -> str:
    return PHRASES[language].format(name)
