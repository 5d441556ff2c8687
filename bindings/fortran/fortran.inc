! With the preprocessor, FERRY_HERE as a call's last argument gives Ferry its file and line.
#define FERRY_HERE site=ferry_here(__FILE__, __LINE__)
